package io.firn.tools.emulator.function;

import static java.util.Objects.requireNonNull;

import io.firn.tools.emulator.store.SqlError;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.duckdb.DuckDBColumnType;
import org.duckdb.DuckDBDataChunkReader;
import org.duckdb.DuckDBFunctions;
import org.duckdb.DuckDBLogicalType;
import org.duckdb.DuckDBReadableVector;
import org.duckdb.DuckDBWritableVector;
import org.jspecify.annotations.Nullable;

/**
 * The Java code that one statement runs inside DuckDB. Where DuckDB's own function would give a
 * different answer from Snowflake's, the statement calls back into Java, passing stored values as
 * text.
 */
public final class Callbacks implements AutoCloseable {
  interface Callback {
    @Nullable String call(@Nullable String[] arguments);
  }

  private static final Map<Long, Callback> OPEN = new ConcurrentHashMap<>();
  private static final AtomicLong IDS = new AtomicLong();

  private final Map<String, Long> ids = new HashMap<>();
  private volatile @Nullable SqlError failure;

  public static void install(Connection database) throws SQLException {
    try (DuckDBLogicalType text = DuckDBLogicalType.of(DuckDBColumnType.VARCHAR)) {
      DuckDBFunctions.scalarFunction()
          .withName("callback")
          .withParameter(DuckDBColumnType.BIGINT)
          .withVarArgs(text)
          .withReturnType(text)
          .withVectorizedFunction(Callbacks::answer)
          .register(database);
    }
  }

  /**
   * The last error that a callback threw. It is kept here because DuckDB passes on only its text.
   */
  public Optional<SqlError> failure() {
    return Optional.ofNullable(failure);
  }

  /** Equal keys give equal SQL, so that DuckDB finds a GROUP BY expression where it is repeated. */
  String call(String key, List<Term> arguments, Callback callback) {
    StringBuilder sql =
        new StringBuilder("callback(").append(ids.computeIfAbsent(key, k -> open(callback)));
    arguments.forEach(
        argument -> sql.append(", CAST(").append(argument.sql()).append(" AS VARCHAR)"));
    return sql.append(')').toString();
  }

  private long open(Callback callback) {
    long id = IDS.incrementAndGet();
    OPEN.put(
        id,
        arguments -> {
          try {
            return callback.call(arguments);
          } catch (SqlError e) {
            failure = e;
            throw e;
          }
        });
    return id;
  }

  private static void answer(DuckDBDataChunkReader in, DuckDBWritableVector out) {
    if (in.rowCount() == 0) {
      return;
    }
    Callback callback = requireNonNull(OPEN.get(in.vector(0).getLong(0)));
    DuckDBReadableVector[] columns = new DuckDBReadableVector[(int) in.columnCount() - 1];
    Arrays.setAll(columns, i -> in.vector(i + 1L));
    @Nullable String[] arguments = new String[columns.length];
    @Nullable String[] results = new String[(int) in.rowCount()];
    for (int row = 0; row < results.length; row++) {
      for (int i = 0; i < columns.length; i++) {
        arguments[i] = columns[i].isNull(row) ? null : columns[i].getString(row);
      }
      results[row] = callback.call(arguments);
    }
    out.setStrings(0, results);
  }

  @Override
  public void close() {
    ids.values().forEach(OPEN::remove);
  }
}
