package io.firn.snowflake.sql;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.alert.AlertSettings;
import io.firn.alert.journal.Alert;
import io.firn.alert.notify.AlertStore;
import io.firn.common.Failure;
import io.firn.row.ExactJson;
import io.firn.row.TableName;
import io.firn.schema.Tables;
import io.firn.snowflake.Snowflake;
import io.firn.snowflake.SnowflakeSettings;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Types;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.connect.errors.DataException;
import org.jspecify.annotations.Nullable;

/** The alerts table and context queries over JDBC. Nothing connects until it is first used. */
public final class JdbcAlertStore implements AlertStore {
  private final SnowflakeSettings settings;
  private final Tables tables;
  private final TableName table;
  private final SqlSession session;

  public JdbcAlertStore(Snowflake snowflake, AlertSettings alerts) {
    settings = snowflake.settings();
    tables = snowflake.plainTables();
    table = alerts.table();
    session = snowflake.session("alerts", alerts.warehouse());
  }

  @Override
  public void prepare() {
    try {
      if (tables.describe(table).isEmpty()) {
        tables.create(AlertsTable.shape(table));
      }
    } catch (Failure e) {
      if (e.kind() != Failure.Kind.FATAL) {
        throw e;
      }
      throw new Failure(
          Failure.Kind.FATAL,
          "Cannot use the alerts table (%s). %s An existing one needs: %s"
              .formatted(AlertSettings.TABLE, e.getMessage(), grant()),
          e.getCause());
    }
    AlertsTable.check(
        tables.describe(table).orElseThrow(() -> Failure.tryLater(table + " was dropped.")));
  }

  /**
   * MERGE holds the table's lock, so tasks that race with the same alert take turns, and the second
   * finds the first's row. The session's statement limit bounds the wait for that lock.
   */
  @Override
  public void write(List<Alert> alerts) {
    String sql = AlertsTable.merge(settings.qualified(table), alerts.size());
    List<@Nullable Object> values = new ArrayList<>();
    alerts.forEach(alert -> values.addAll(AlertsTable.values(alert)));
    try {
      session.run(
          "write to the alerts table " + table,
          connection -> {
            try (PreparedStatement merge = connection.prepareStatement(sql)) {
              bind(merge, values);
              return merge.execute();
            }
          });
    } catch (Failure e) {
      throw explain(e);
    }
  }

  private Failure explain(Failure e) {
    String message = String.valueOf(e.getMessage());
    // A spent quota has the SQLSTATE of bad data, so only the words tell that it may pass.
    if (message.toLowerCase(Locale.ROOT).matches(".*\\bwarehouse\\b.*")) {
      String advice = " Check %s, and that the role has USAGE on that warehouse.";
      return new Failure(
          Failure.Kind.TRY_LATER,
          message + advice.formatted(AlertSettings.WAREHOUSE),
          e.getCause());
    }
    if (SqlSession.isMissingObject(e)) {
      return new Failure(Failure.Kind.TRY_LATER, message, e.getCause());
    }
    if (SqlSession.isMissingPrivilege(e)) {
      return new Failure(Failure.Kind.FATAL, message + " Run: " + grant(), e.getCause());
    }
    if (e.kind() == Failure.Kind.FATAL) {
      // If someone has altered the table, this says so in better words.
      prepare();
    }
    return e;
  }

  private String grant() {
    return settings.grant("SELECT, INSERT ON TABLE " + settings.qualified(table));
  }

  @Override
  public List<Map<String, @Nullable Object>> query(
      String sql, List<@Nullable Object> parameters, int maxRows, Duration timeout) {
    return session.run(
        "run context.sql",
        connection -> {
          try (PreparedStatement select = connection.prepareStatement(sql)) {
            select.setMaxRows(maxRows);
            select.setQueryTimeout((int) timeout.plusMillis(999).toSeconds());
            bind(select, parameters);
            try (ResultSet result = select.executeQuery()) {
              return rows(result, maxRows);
            }
          }
        });
  }

  private static void bind(PreparedStatement statement, List<@Nullable Object> values)
      throws SQLException {
    for (int i = 0; i < values.size(); i++) {
      Object value = values.get(i);
      if (value == null) {
        statement.setNull(i + 1, Types.VARCHAR);
      } else if (value instanceof BigDecimal number) {
        statement.setBigDecimal(i + 1, number);
      } else {
        statement.setObject(i + 1, value);
      }
    }
  }

  private static List<Map<String, @Nullable Object>> rows(ResultSet result, int maxRows)
      throws SQLException {
    ResultSetMetaData columns = result.getMetaData();
    List<Map<String, @Nullable Object>> rows = new ArrayList<>();
    while (rows.size() < maxRows && result.next()) {
      Map<String, @Nullable Object> row = new LinkedHashMap<>();
      for (int i = 1; i <= columns.getColumnCount(); i++) {
        String name = columns.getColumnLabel(i);
        row.put(
            row.containsKey(name) ? name + "_" + i : name,
            value(result, i, columns.getColumnTypeName(i)));
      }
      rows.add(row);
    }
    return rows;
  }

  private static @Nullable Object value(ResultSet result, int column, String type)
      throws SQLException {
    String text = result.getString(column);
    if (text == null) {
      return null;
    }
    return switch (type) {
      case "NUMBER" -> result.getBigDecimal(column);
      case "DOUBLE" -> result.getDouble(column);
      case "BOOLEAN" -> result.getBoolean(column);
      case "VARIANT", "OBJECT", "ARRAY" -> json(text);
      default -> text;
    };
  }

  private static @Nullable Object json(String text) {
    try {
      return ExactJson.parse(text.getBytes(UTF_8));
    } catch (DataException e) {
      // Snowflake writes NaN and undefined, which JSON has no words for.
      return text;
    }
  }

  @Override
  public void close() {
    session.close();
  }
}
