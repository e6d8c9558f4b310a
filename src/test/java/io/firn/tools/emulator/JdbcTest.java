package io.firn.tools.emulator;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.testing.Account;
import io.firn.tools.cli.shared.AccountOption;
import io.firn.tools.sandbox.EmulatedAccount;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyPair;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Timestamp;
import java.sql.Types;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The protocol, as Snowflake's own driver sees it. */
class JdbcTest {
  @TempDir static Path folder;
  private static Emulator emulator;

  private Connection connection;
  private Statement statement;

  @BeforeAll
  static void start() throws IOException {
    emulator = Emulator.start(folder, 0, Account.KEYS.getPublic());
  }

  @AfterAll
  static void stop() {
    emulator.close();
  }

  @BeforeEach
  void connect() throws SQLException {
    connection = connect(emulator, Account.KEYS);
    statement = connection.createStatement();
  }

  @AfterEach
  void disconnect() throws SQLException {
    connection.close();
  }

  @Test
  void aBatchOfBoundValuesReadsBackAsItWasSent() throws SQLException {
    statement.execute(
        "CREATE TABLE bound (n NUMBER(38,9), f FLOAT, s TEXT, b BINARY, t BOOLEAN, d DATE, at TIMESTAMP_LTZ)");
    List<Object> values =
        List.of(
            new BigDecimal("12345678901234567890123456789.123456789"),
            0.1 + 0.2,
            "'\\\0\n😀",
            new byte[] {0, -1},
            true,
            java.sql.Date.valueOf("1960-02-29"),
            Timestamp.from(Instant.parse("2024-01-02T03:04:05.123456789Z")));
    PreparedStatement insert =
        connection.prepareStatement("INSERT INTO bound VALUES (?, ?, ?, ?, ?, ?, ?)");
    for (int i = 0; i < values.size(); i++) {
      insert.setObject(i + 1, values.get(i));
    }
    insert.addBatch();
    for (int i = 0; i < values.size(); i++) {
      insert.setNull(i + 1, Types.NULL);
    }
    insert.addBatch();
    assertThat(insert.executeBatch()).containsExactly(1, 1);

    ResultSet rows = statement.executeQuery("SELECT * FROM bound ORDER BY n");
    assertThat(next(rows)).containsExactlyElementsOf(values);
    assertThat(next(rows)).containsOnlyNulls();
  }

  @Test
  void resultColumnsAreNamedAndTypedAsInSnowflake() throws SQLException {
    ResultSetMetaData columns =
        statement
            .executeQuery(
                "SELECT t.v, v:adId::float, count(*), 1/3 AS \"third\" FROM (SELECT {'adId': 1} v) t GROUP BY v")
            .getMetaData();
    List<String> described = new ArrayList<>();
    for (int i = 1; i <= columns.getColumnCount(); i++) {
      described.add(
          columns.getColumnLabel(i)
              + " "
              + columns.getColumnTypeName(i)
              + " "
              + columns.getScale(i));
    }
    assertThat(described)
        .containsExactly(
            "V OBJECT 0", "V:ADID::FLOAT DOUBLE 0", "COUNT(*) NUMBER 0", "third NUMBER 6");
  }

  @Test
  void aMergeOfAThousandBoundRowsCountsOnlyTheNewOnes() throws SQLException {
    statement.execute("CREATE TABLE merged (id TEXT NOT NULL, v VARIANT)");
    statement.execute("INSERT INTO merged (id) VALUES ('7')");
    PreparedStatement merge =
        connection.prepareStatement(
            "MERGE INTO merged t USING (SELECT column1 id, PARSE_JSON(column2) v FROM VALUES "
                + String.join(",", Collections.nCopies(1000, "(?, ?)"))
                + ") s ON t.id = s.id WHEN NOT MATCHED THEN INSERT VALUES (s.id, s.v)");
    for (int i = 0; i < 1000; i++) {
      merge.setString(2 * i + 1, String.valueOf(i));
      merge.setString(2 * i + 2, "{\"n\": " + i + "}");
    }
    assertThat(merge.executeUpdate()).isEqualTo(999);
    assertThat(merge.executeUpdate()).isZero();
    assertThat(next(statement.executeQuery("SELECT COUNT(*) FROM merged WHERE v:n = id")))
        .containsExactly(999L);
  }

  @Test
  void aLargeResultArrivesWholeAndInOrder() throws SQLException {
    ResultSet rows =
        statement.executeQuery(
            "SELECT SEQ4() n, REPEAT('é', 2000) FROM TABLE(GENERATOR(ROWCOUNT => 3000)) ORDER BY n");
    for (long n = 0; n < 3000; n++) {
      assertThat(next(rows)).containsExactly(n, "é".repeat(2000));
    }
    assertThat(rows.next()).isFalse();
    assertThat(folder.resolve("results")).isNotEmptyDirectory();
  }

  @Test
  void aStatementsRowLimitAndTimeoutAreKept() throws SQLException {
    statement.setMaxRows(1);
    ResultSet rows = statement.executeQuery("SELECT * FROM VALUES (1), (2)");
    assertThat(List.of(rows.next(), rows.next())).containsExactly(true, false);

    // Long enough for the driver to be told that the query is in progress, and to ask again.
    statement.setQueryTimeout(2);
    assertThatThrownBy(
            () ->
                statement.executeQuery(
                    "SELECT COUNT(*) FROM TABLE(GENERATOR(ROWCOUNT => 500000000)) WHERE UUID_STRING() = ''"))
        .hasMessageContaining("canceled");
  }

  @Test
  void anExpiredSessionIsRenewedAndAForgottenOneIsNot() throws SQLException {
    statement.execute("ALTER SESSION SET TIMEZONE = 'Asia/Tokyo'");
    emulator.sessions().expire();
    assertThat(next(statement.executeQuery("SELECT HOUR('2024-01-01 00:00Z'::TIMESTAMP_LTZ)")))
        .containsExactly(9L);

    emulator.sessions().forget();
    assertThatThrownBy(() -> statement.execute("SELECT 1"))
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getErrorCode()).isEqualTo(390114));
    connect();
  }

  @Test
  void onlyAKeyOfTheUserLogsIn() throws Exception {
    KeyPair other = EmulatedAccount.newKeys();
    assertThatThrownBy(() -> connect(emulator, other)).hasMessageContaining("JWT token is invalid");

    emulator.admin(
        "ALTER USER firn SET RSA_PUBLIC_KEY_2 = '"
            + Base64.getEncoder().encodeToString(other.getPublic().getEncoded())
            + "'");
    try (Connection rotated = connect(emulator, other)) {
      assertThat(rotated.isValid(10)).isTrue();
    }
  }

  @Test
  void eachStatementIsLoggedOnOneLineWithoutBoundValuesOrPasswords() throws Exception {
    PreparedStatement query = connection.prepareStatement("SELECT 'logged',\n?");
    query.setString(1, "private");
    query.execute();
    assertThatThrownBy(() -> statement.execute("CREATE USER u PASSWORD = 'private'"))
        .hasMessageContaining("does not support PASSWORD");
    assertThat(folder.resolve("statements.log"))
        .content()
        .contains("SELECT 'logged', ?\n")
        .doesNotContain("private");
  }

  @Test
  void nestingPastTheLimitIsRefused() {
    for (String sql :
        List.of(
            "SELECT " + "(".repeat(20_000),
            IntStream.range(0, 40)
                .mapToObj(i -> ", a%1$d || a%1$d a%2$d".formatted(i, i + 1))
                .collect(joining("", "SELECT 'x' a0", "")),
            "SELECT 1" + "+1".repeat(20_000),
            "SELECT 1" + " UNION SELECT 1".repeat(20_000))) {
      assertThatThrownBy(() -> statement.execute(sql))
          .hasMessageContaining("The Firn emulator does not support");
    }
  }

  @Test
  void definitionsAndRowsOutliveARestart(@TempDir Path own) throws Exception {
    try (Emulator first = Emulator.start(own, 0, Account.KEYS.getPublic())) {
      first.admin("CREATE TABLE kept (\"a\" NUMBER(5,2) DEFAULT 1.5, v VARIANT)");
      first.admin("INSERT INTO kept (v) SELECT [1]");
      first.admin("CREATE VIEW seen AS SELECT \"a\", v[0]::INT n FROM kept");
      first.admin("GRANT SELECT ON VIEW seen TO ROLE firn_role");
    }
    try (Emulator second = Emulator.start(own, 0, Account.KEYS.getPublic());
        Connection again = connect(second, Account.KEYS)) {
      assertThat(next(again.createStatement().executeQuery("SELECT * FROM seen")))
          .containsExactly(new BigDecimal("1.50"), 1L);
    }
  }

  @Test
  void aFailedStartFreesItsPort(@TempDir Path own) throws IOException {
    int port;
    try (Emulator first = Emulator.start(own.resolve("good"), 0, Account.KEYS.getPublic())) {
      port = first.port();
    }
    Files.writeString(own.resolve("account.duckdb"), "not a database");
    assertThatThrownBy(() -> Emulator.start(own, port, Account.KEYS.getPublic()))
        .hasMessageContaining("Cannot open the emulator's data");
    Emulator.start(own.resolve("good"), port, Account.KEYS.getPublic()).close();
  }

  private static Connection connect(Emulator emulator, KeyPair keys) {
    return AccountOption.connect(EmulatedAccount.of(emulator.port(), keys).settings());
  }

  private static List<Object> next(ResultSet rows) throws SQLException {
    assertThat(rows.next()).isTrue();
    List<Object> row = new ArrayList<>();
    for (int i = 1; i <= rows.getMetaData().getColumnCount(); i++) {
      row.add(rows.getObject(i));
    }
    return row;
  }
}
