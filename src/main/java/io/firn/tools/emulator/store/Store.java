package io.firn.tools.emulator.store;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.SortedMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.duckdb.DuckDBConnection;

/**
 * The rows of all tables, and the state around them: records (table definitions, grants, channels)
 * under a class and a key. There is one writer at a time; readers see what has been committed.
 */
public final class Store implements AutoCloseable {
  /** What a transaction does. */
  public interface Work<T> {
    T run(Transaction transaction) throws SQLException, IOException;
  }

  private final DuckDBConnection root;
  private final DuckDBConnection writer;
  private final Lock writing = new ReentrantLock(true);
  private final Map<Class<?>, SortedMap<String, Object>> state = new ConcurrentHashMap<>();

  public Store(Path file) throws SQLException {
    Properties settings = new Properties();
    settings.setProperty("autoinstall_known_extensions", "false");
    settings.setProperty("autoload_known_extensions", "false");
    // A streamed result would hide the cause of an error that comes part way through it.
    settings.setProperty("jdbc_stream_results", "false");
    // Past this DuckDB spills to disk, which leaves a laptop's memory to the broker and the worker.
    settings.setProperty("memory_limit", "2GB");
    root =
        DriverManager.getConnection("jdbc:duckdb:" + file.toAbsolutePath(), settings)
            .unwrap(DuckDBConnection.class);
    try (Statement statement = root.createStatement()) {
      statement.execute(
          "CREATE TABLE IF NOT EXISTS state"
              + " (class VARCHAR, key VARCHAR, value VARCHAR, PRIMARY KEY (class, key))");
    }
    writer = root.duplicate();
  }

  public Optional<Table> table(Name name) {
    return get(Table.class, name.toString());
  }

  public <T extends Record> Optional<T> get(Class<T> type, String key) {
    return Optional.ofNullable(type.cast(records(type).get(key)));
  }

  /** In the order of their keys. */
  public <T extends Record> List<T> all(Class<T> type) {
    return records(type).values().stream().map(type::cast).toList();
  }

  public <T extends Record> List<T> all(Class<T> type, String keyPrefix) {
    return records(type).subMap(keyPrefix, keyPrefix + Character.MAX_VALUE).values().stream()
        .map(type::cast)
        .toList();
  }

  /** A DuckDB connection for reading, which the caller closes. */
  public DuckDBConnection reader() throws SQLException {
    return root.duplicate();
  }

  /**
   * Commits all that the work does, durably, or nothing if it throws. Nobody else writes meanwhile,
   * so what the work has read from this store stays true.
   */
  public <T> T write(Work<T> work) throws SQLException, IOException {
    writing.lock();
    try {
      Transaction transaction = new Transaction(this, writer);
      transaction.execute("BEGIN");
      T result;
      try {
        result = work.run(transaction);
      } catch (Throwable e) {
        transaction.execute("ROLLBACK");
        throw e;
      }
      transaction.commit();
      return result;
    } finally {
      writing.unlock();
    }
  }

  static String storedName(Class<?> type) {
    return requireNonNull(type.getAnnotation(StoredAs.class), type + " needs @StoredAs").value();
  }

  SortedMap<String, Object> records(Class<?> type) {
    return state.computeIfAbsent(type, this::load);
  }

  private SortedMap<String, Object> load(Class<?> type) {
    SortedMap<String, Object> records = new ConcurrentSkipListMap<>();
    try (DuckDBConnection connection = reader();
        PreparedStatement query =
            connection.prepareStatement("SELECT key, value FROM state WHERE class = ?")) {
      query.setString(1, storedName(type));
      try (ResultSet rows = query.executeQuery()) {
        while (rows.next()) {
          records.put(rows.getString(1), CanonicalJson.MAPPER.readValue(rows.getString(2), type));
        }
      }
    } catch (SQLException | IOException e) {
      throw new IllegalStateException("Cannot read the emulator's " + type.getSimpleName(), e);
    }
    return records;
  }

  @Override
  public void close() throws SQLException {
    writing.lock();
    try {
      writer.close();
      root.close();
    } finally {
      writing.unlock();
    }
  }
}
