package io.firn.tools.emulator.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.util.RawValue;
import io.firn.tools.emulator.sql.Plan;
import io.firn.tools.emulator.store.CanonicalJson;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One statement's rows as JSON. The first go into the answer; the rest into files that the driver
 * fetches one by one, as it does from cloud storage, so that no result has to fit in memory.
 */
final class ResultChunks implements Plan.Rows {
  private static final int CHUNK_BYTES = 4 << 20;

  private final List<Plan.Heading> columns;
  private final Path folder;
  private final String url;
  private final long limit;
  private final ByteArrayOutputStream pending = new ByteArrayOutputStream();
  private final List<Map<String, Object>> chunks = new ArrayList<>();
  private String first = "";
  private int pendingRows;
  private int firstRows;
  private long total;
  private volatile @Nullable Statement source;

  /** The files go into the folder, and are served under the URL. A limit of 0 is none. */
  ResultChunks(List<Plan.Heading> columns, Path folder, String url, long limit) {
    this.limit = limit;
    this.columns = columns;
    this.folder = folder;
    this.url = url;
  }

  @Override
  public void add(@Nullable Object[] row) throws IOException {
    if (limit > 0 && total == limit) {
      return;
    }
    @Nullable String[] cells = new String[row.length];
    for (int i = 0; i < row.length; i++) {
      Object value = row[i];
      cells[i] = value == null ? null : DriverValues.cell(value, columns.get(i).type());
    }
    if (pendingRows++ > 0) {
      pending.write(',');
    }
    pending.write(CanonicalJson.MAPPER.writeValueAsBytes(cells));
    total++;
    if (pending.size() >= CHUNK_BYTES) {
      flush();
    }
  }

  @Override
  public void comeFrom(Statement statement) {
    source = statement;
  }

  /** Stops a query that is running. A change always runs to its end. */
  void cancel() throws SQLException {
    Statement running = source;
    if (running != null && !running.isClosed()) {
      running.cancel();
    }
  }

  /** Adds the rows, and where to find the rest, to an answer. */
  void finish(Map<String, Object> answer) throws IOException {
    if (pendingRows > 0) {
      flush();
    }
    answer.put("rowtype", columns.stream().map(DriverValues::describe).toList());
    answer.put("rowset", new RawValue("[" + first + "]"));
    answer.put("returned", firstRows);
    answer.put("total", total);
    if (!chunks.isEmpty()) {
      answer.put("chunks", chunks);
    }
  }

  private void flush() throws IOException {
    if (firstRows == 0) {
      first = pending.toString(UTF_8);
      firstRows = pendingRows;
    } else {
      String name = UUID.randomUUID().toString();
      Files.write(folder.resolve(name), pending.toByteArray());
      chunks.add(
          Map.of("url", url + name, "rowCount", pendingRows, "uncompressedSize", pending.size()));
    }
    pending.reset();
    pendingRows = 0;
  }
}
