package io.firn.tools.cli.copy;

import io.firn.common.Failure;
import io.firn.delivery.Channel;
import io.firn.schema.Fit;
import io.firn.schema.TableShape;
import io.firn.snowflake.channel.StreamingService;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/**
 * Appends rows to an open channel, in groups of {@link #GROUP_BYTES}. At most one group waits for
 * its commit while the next is read, which bounds the memory.
 */
final class RowSender {
  private static final int BATCH_BYTES = 1 << 20;
  private static final int GROUP_BYTES = 32 << 20;
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration COMMIT_LIMIT = Duration.ofMinutes(2);

  private final StreamingService service;
  private final Channel channel;
  private final TableShape shape;
  private List<@Nullable Object[]> rows = new ArrayList<>();
  private List<Position> positions = new ArrayList<>();
  private long batchBytes;
  private long groupBytes;
  private Position taken;
  private Position flushed;

  RowSender(StreamingService service, Channel channel, TableShape shape, Position start) {
    this.service = service;
    this.channel = channel;
    this.shape = shape;
    taken = start;
    flushed = start;
  }

  /** The position of the last row that was added. */
  Position position() {
    return taken;
  }

  void add(Fit.Row row, List<String> cursorValues) {
    taken = taken.movedTo(cursorValues, taken.rows() + 1);
    rows.add(row.values());
    positions.add(taken);
    batchBytes += row.bytes();
    if (batchBytes >= BATCH_BYTES) {
      append();
    }
    if (groupBytes >= GROUP_BYTES) {
      Position earlier = flushed;
      flush();
      awaitCommit(earlier);
    }
  }

  /** Returns when every row that was added is in the table. */
  void finish() {
    flush();
    awaitCommit(taken);
  }

  private void append() {
    List<Position> batch = positions;
    Map<Integer, String> refused =
        rows.isEmpty() ? Map.of() : channel.append(shape, rows, row -> batch.get(row).token());
    refused.forEach(
        (row, reason) -> {
          throw unstorable(batch.get(row), reason);
        });
    rows = new ArrayList<>();
    positions = new ArrayList<>();
    groupBytes += batchBytes;
    batchBytes = 0;
  }

  static Failure unstorable(Position row, String reason) {
    return Failure.fatal(
        "The row of %s with %s cannot be stored, and the copy stops before it: %s"
            .formatted(row.source(), row, reason));
  }

  private void flush() {
    append();
    service.flush(Duration.ZERO);
    flushed = taken;
    groupBytes = 0;
  }

  private void awaitCommit(Position wanted) {
    long start = System.nanoTime();
    while (wanted.rows() > 0 && committedRows() < wanted.rows()) {
      if (System.nanoTime() - start > COMMIT_LIMIT.toNanos()) {
        throw Failure.tryLater(
            "Snowflake did not commit the rows in " + COMMIT_LIMIT.toMinutes() + " minutes.");
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  private long committedRows() {
    Channel.Status status = service.status(List.of(channel)).get(0);
    if (status.skippedRows() > channel.opened().skippedRows()) {
      throw Failure.fatal(
          "Snowflake skipped %d row(s). The last reason: %s. See SELECT * FROM ERROR_TABLE(%s)."
              .formatted(
                  status.skippedRows() - channel.opened().skippedRows(),
                  status.lastSkipReason(),
                  shape.table().sql()));
    } else if (status.failure() != null) {
      throw status.failure();
    }
    String token = status.token();
    return token == null ? 0 : Position.parse(token).map(Position::rows).orElse(0L);
  }
}
