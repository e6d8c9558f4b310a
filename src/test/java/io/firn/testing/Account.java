package io.firn.testing;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.firn.tools.cli.shared.AccountOption;
import io.firn.tools.cli.shared.ConnectorFile;
import io.firn.tools.cli.shared.QueryRows;
import io.firn.tools.emulator.Emulator;
import io.firn.tools.sandbox.EmulatedAccount;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.security.KeyPair;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.regex.Pattern;

/** A schema of a test's own, in an emulator or in the account that {@code -Dfirn.config} names. */
public final class Account implements AutoCloseable {
  public static final KeyPair KEYS = EmulatedAccount.newKeys();

  private static final ObjectMapper JSON =
      new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  /** The rest of a live config, such as its table map, is not the tests' business. */
  private static final Pattern LOGIN =
      Pattern.compile(
          "snowflake\\.((url|user|role|database|schema)\\.name|private\\.key.*|authenticator|oauth\\..*|jdbc\\.map)|jvm\\.proxy\\..*");

  private static final int NO_SUCH_OBJECT = 2003;

  private static Emulator shared;

  private final Map<String, String> settings;
  private final Emulator ownEmulator;
  private final String schema =
      "FIRN_TEST_" + UUID.randomUUID().toString().replace("-", "").toUpperCase(Locale.ROOT);
  private Connection connection;
  private boolean closed;

  private Account(Map<String, String> login, Emulator ownEmulator) {
    this.settings = new LinkedHashMap<>(login);
    this.ownEmulator = ownEmulator;
    execute("CREATE SCHEMA " + schema);
    settings.put("snowflake.schema.name", schema);
    reconnect();
  }

  /**
   * A fresh schema in the live account if there is one, or else in an emulator that tests share.
   */
  public static synchronized Account create() {
    String live = System.getProperty("firn.config");
    if (live != null) {
      Map<String, String> login =
          ConnectorFile.read(Path.of(live)).resolved(LOGIN.asMatchPredicate());
      login.keySet().removeIf(LOGIN.asMatchPredicate().negate());
      Account account = at(login);
      Scratch.atExit(account);
      return account;
    }
    if (shared == null) {
      shared = startEmulator();
      Scratch.atExit(shared);
    }
    return at(EmulatedAccount.of(shared.port(), KEYS).settings());
  }

  /** An emulator that no other test uses, for faults and for changes to grants. */
  public static Account isolated() {
    Emulator emulator = startEmulator();
    return new Account(EmulatedAccount.of(emulator.port(), KEYS).settings(), emulator);
  }

  /** A fresh schema wherever these settings log in. */
  public static Account at(Map<String, String> login) {
    return new Account(login, null);
  }

  private static Emulator startEmulator() {
    try {
      return Emulator.start(Scratch.folder(), 0, KEYS.getPublic());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public Emulator emulator() {
    return Objects.requireNonNull(ownEmulator, "only Account.isolated() has an emulator to itself");
  }

  /** A new map of the settings that log in to this schema. */
  public Map<String, String> settings() {
    return new LinkedHashMap<>(settings);
  }

  public void execute(String sql) {
    var unused = query(sql);
  }

  /** Values are as in {@link QueryRows}, except that a VARIANT is a JsonNode. */
  public synchronized List<Map<String, Object>> query(String sql) {
    try (QueryRows rows = new QueryRows(connection(), sql)) {
      List<String> names = rows.names();
      List<Map<String, Object>> result = new ArrayList<>();
      for (List<Object> values = rows.next(); values != null; values = rows.next()) {
        Map<String, Object> row = new LinkedHashMap<>();
        for (int i = 0; i < names.size(); i++) {
          Object value = values.get(i);
          row.put(
              names.get(i),
              value instanceof QueryRows.Json json ? JSON.readTree(json.text()) : value);
        }
        result.add(row);
      }
      return result;
    } catch (SQLException | IOException e) {
      throw new IllegalStateException(e.getMessage() + "\nin: " + sql, e);
    }
  }

  /** The rows in a table, which may be followed by a WHERE clause. A missing table has none. */
  public long count(String table) {
    try {
      return ((BigDecimal) query("SELECT COUNT(*) AS n FROM " + table).get(0).get("N")).longValue();
    } catch (IllegalStateException e) {
      if (e.getCause() instanceof SQLException cause && cause.getErrorCode() == NO_SUCH_OBJECT) {
        return 0;
      }
      throw e;
    }
  }

  public void awaitRows(String table, long rows) {
    Await.equal("rows in " + table, rows, () -> count(table));
  }

  /** Logs in afresh at the next statement, as is needed after a fault that ends sessions. */
  public synchronized void reconnect() {
    try (Connection unused = connection) {
      connection = null;
    } catch (SQLException e) {
      // The session was gone already.
    }
  }

  private Connection connection() throws SQLException {
    if (connection == null) {
      connection = QueryRows.prepare(AccountOption.connect(settings));
    }
    return connection;
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    try (ownEmulator) {
      if (ownEmulator == null) {
        execute("DROP SCHEMA " + schema + " CASCADE");
      }
      reconnect();
    }
  }
}
