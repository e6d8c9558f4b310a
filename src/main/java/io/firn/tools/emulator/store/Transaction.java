package io.firn.tools.emulator.store;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.duckdb.DuckDBAppender;
import org.duckdb.DuckDBConnection;
import org.jspecify.annotations.Nullable;

/** Changes to rows and state that commit together. The store shows none of them before that. */
public final class Transaction {
  private final Store store;
  private final DuckDBConnection connection;
  private final List<Runnable> onCommit = new ArrayList<>();

  Transaction(Store store, DuckDBConnection connection) {
    this.store = store;
    this.connection = connection;
  }

  /** For DuckDB's own SQL over {@link Table#storage} and {@link StoredColumn#storage}. */
  public DuckDBConnection connection() {
    return connection;
  }

  /** Runs DuckDB's own SQL, and returns how many rows it changed. */
  public long execute(String sql) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      statement.execute(sql);
      return statement.getLargeUpdateCount();
    }
  }

  /** Keeps a record that Jackson can write and read. */
  public void put(String key, Record value) throws SQLException, IOException {
    Map<String, Object> records = store.records(value.getClass());
    update(
        "INSERT OR REPLACE INTO state VALUES (?, ?, ?)",
        Store.storedName(value.getClass()),
        key,
        CanonicalJson.MAPPER.writeValueAsString(value));
    onCommit.add(() -> records.put(key, value));
  }

  public void remove(Class<? extends Record> type, String key) throws SQLException {
    Map<String, Object> records = store.records(type);
    update("DELETE FROM state WHERE class = ? AND key = ?", Store.storedName(type), key);
    onCommit.add(() -> records.remove(key));
  }

  /** Creates or alters a table so that it is as given; at most once per table and transaction. */
  public void save(Table table) throws SQLException, IOException {
    Optional<Table> old =
        store.table(table.name()).filter(found -> found.storage().equals(table.storage()));
    if (old.isEmpty()) {
      create(table);
    } else {
      String alter = "ALTER TABLE " + table.storage();
      List<String> before = old.get().columns().stream().map(StoredColumn::storage).toList();
      List<String> after = table.columns().stream().map(StoredColumn::storage).toList();
      for (StoredColumn column : table.columns()) {
        if (!before.contains(column.storage())) {
          execute(alter + " ADD COLUMN " + definition(column));
        }
      }
      for (String column : before) {
        if (!after.contains(column)) {
          execute(alter + " DROP COLUMN " + column);
        }
      }
    }
    if (table.has(Table.Flag.ERROR_LOGGING)) {
      create(table.errors());
    }
    put(table.name().toString(), table);
  }

  public void drop(Table table) throws SQLException {
    execute("DROP TABLE " + table.storage());
    execute("DROP TABLE IF EXISTS " + table.errors().storage());
    remove(Table.class, table.name().toString());
  }

  /**
   * Adds rows, each with a value for every column as {@link Type.Kind} describes. The caller has
   * checked lengths, ranges and NOT NULL.
   */
  public void append(Table table, Iterable<@Nullable Object[]> rows) throws SQLException {
    try (DuckDBAppender appender = connection.createAppender(table.storage())) {
      for (@Nullable Object[] row : rows) {
        appender.beginRow();
        for (int i = 0; i < row.length; i++) {
          Object value = row[i];
          append(appender, value == null ? null : table.columns().get(i).type().encode(value));
        }
        appender.endRow();
      }
      // Closing would flush too, but would hide a failure.
      appender.flush();
    }
  }

  private static void append(DuckDBAppender appender, @Nullable Object stored) throws SQLException {
    if (stored == null) {
      appender.appendNull();
    } else if (stored instanceof String text) {
      appender.append(text);
    } else if (stored instanceof BigDecimal number) {
      appender.append(number);
    } else if (stored instanceof Double number) {
      appender.append(number);
    } else if (stored instanceof Boolean truth) {
      appender.append(truth);
    } else {
      appender.append((Integer) stored);
    }
  }

  void commit() throws SQLException {
    execute("COMMIT");
    onCommit.forEach(Runnable::run);
  }

  private void create(Table table) throws SQLException {
    String columns = table.columns().stream().map(Transaction::definition).collect(joining(", "));
    execute("CREATE TABLE IF NOT EXISTS " + table.storage() + " (" + columns + ")");
  }

  private static String definition(StoredColumn column) {
    return column.storage() + " " + column.type().storage();
  }

  private void update(String sql, String... values) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int i = 0; i < values.length; i++) {
        statement.setString(i + 1, values[i]);
      }
      statement.execute();
    }
  }
}
