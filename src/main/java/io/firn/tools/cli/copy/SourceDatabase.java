package io.firn.tools.cli.copy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.common.Failure;
import java.net.URLDecoder;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.mariadb.jdbc.Driver;

/**
 * The source server. The driver quotes URLs in its errors, so it is given the bare address, and all
 * else as properties.
 */
final class SourceDatabase {
  static final String PASSWORD_VARIABLE = "FIRN_SOURCE_PASSWORD";

  private static final String HOST = "(?:[\\w.-]+|\\[[\\w:.%]+])(?::\\d{1,5})?";
  private static final Pattern URL =
      Pattern.compile(
          "(?i:(?:jdbc:)?(?<scheme>mysql|mariadb):)(?<mode>[a-z-]+:)?//"
              + "(?:(?<user>[^:?]*)(?::(?<password>[^?]*))?@)?"
              + "(?<address>%s(?:,%s)*(?:/[^?;&=@]*)?)".formatted(HOST, HOST)
              + "(?:\\?(?<options>.*))?");

  private final String url;

  /** Names keep their spelling, as the driver matches some exactly and others in any case. */
  private final Map<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /**
   * Reads the URL.
   *
   * @param password used unless the URL has one
   */
  SourceDatabase(String text, @Nullable String password) {
    Matcher parts = URL.matcher(text.strip());
    if (!parts.matches()) {
      throw malformed();
    }
    String mode = parts.group("mode");
    url = "jdbc:mariadb:" + (mode == null ? "" : mode) + "//" + parts.group("address");
    // MySQL's driver reads percent escapes, and MariaDB's does not.
    boolean escaped = parts.group("scheme").equalsIgnoreCase("mysql");
    set("password", password, false);
    set("user", parts.group("user"), escaped);
    set("password", parts.group("password"), escaped);
    String query = parts.group("options");
    for (String option : (query == null ? "" : query).split("&", -1)) {
      String[] pair = option.split("=", 2);
      if (pair.length == 2) {
        set(pair[0], pair[1], escaped);
      } else if (!option.isEmpty()) {
        throw malformed();
      }
    }
    TlsOptions.normalize(options);
    // The text protocol would round a FLOAT to six digits.
    set("useServerPrepStmts", "true", false);
    set("tinyInt1isBit", "false", false);
    set("allowLocalInfile", "false", false);
  }

  private void set(String option, @Nullable String value, boolean escaped) {
    if (value == null) {
      return;
    }
    // In user=x;password=y the password is part of the user's name, which the server's error would
    // quote.
    if (!option.toLowerCase(Locale.ROOT).endsWith("password")
        && value.toLowerCase(Locale.ROOT).contains("password=")) {
      throw malformed();
    }
    try {
      options.put(option, escaped ? URLDecoder.decode(value.replace("+", "%2B"), UTF_8) : value);
    } catch (IllegalArgumentException e) {
      throw malformed();
    }
  }

  private static Failure malformed() {
    return Failure.fatal(
        "Write --from as jdbc:mariadb://HOST:PORT/DATABASE?user=NAME, or the same with jdbc:mysql:, and join further options with &. A password with special characters is best given in "
            + PASSWORD_VARIABLE
            + ".");
  }

  /** Opens a session, and overrides each server default that could change what is read. */
  Connection connect() throws SQLException {
    Properties properties = new Properties();
    properties.putAll(options);
    Connection connection;
    try {
      connection = new Driver().connect(url, properties);
    } catch (SQLException e) {
      throw Failure.fatal(
          "Cannot log in to %s: %s%s"
              .formatted(
                  url,
                  e.getMessage(),
                  "28000".equals(e.getSQLState())
                      ? ". Give the user as ?user=NAME, and the password in " + PASSWORD_VARIABLE
                      : ""));
    }
    try (Statement statement = connection.createStatement()) {
      connection.setAutoCommit(true);
      connection.setTransactionIsolation(Connection.TRANSACTION_READ_COMMITTED);
      // A key may be 3072 bytes long, hence max_sort_length. Reading pauses whenever Snowflake is
      // slow, hence net_write_timeout.
      statement.execute(
          "SET time_zone = '+00:00', sql_mode = '', max_sort_length = 8192, net_write_timeout = 3600, sql_select_limit = 18446744073709551615");
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }
}
