package io.firn.tools.cli.copy;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.Postgres;
import io.firn.testing.TextRows;
import io.firn.tools.cli.Outcome;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@ExtendWith(Postgres.Installed.class)
class CopyFromPostgresTest {
  /** A PostgreSQL type, a literal of it, and the type and value that Snowflake should have. */
  private static final String TYPES =
      """
      smallint | -32768 | NUMBER(5,0) | -32768
      integer | 2147483647 | NUMBER(10,0) | 2147483647
      bigint | -9223372036854775808 | NUMBER(19,0) | -9223372036854775808
      numeric(7,2) | -12345.60 | NUMBER(7,2) | -12345.60
      numeric(3,-2) | 12300 | NUMBER(5,0) | 12300
      numeric(45,5) | 1234567890123456789012345678901234567890.12345 | VARCHAR(16777216) | 1234567890123456789012345678901234567890.12345
      numeric | 12345678901234567890.123456789 | VARIANT | 12345678901234567890.123456789
      money | 1234.5 | NUMBER(22,3) | 1234.500
      real | 1.2345678 | FLOAT | 1.2345678
      double precision | 0.30000000000000004 | FLOAT | 0.30000000000000004
      float8 | '-Infinity' | FLOAT | -Infinity
      boolean | false | BOOLEAN | false
      date | '1582-10-04' | DATE | 1582-10-04
      date | 'infinity' | DATE | 9999-12-31
      time(3) | '23:59:59.123' | TIME(3) | 23:59:59.123
      timetz | '01:02:03+05:30' | VARCHAR(16777216) | 01:02:03+05:30
      timestamp | '2024-03-10 02:30:00.000001' | TIMESTAMP_NTZ(6) | 2024-03-10T02:30:00.000001
      timestamp(3) | 'infinity' | TIMESTAMP_NTZ(3) | 9999-12-31T23:59:59.999
      timestamptz(0) | '2024-03-10 05:30:01+05:30' | TIMESTAMP_LTZ(0) | 2024-03-09T16:00:01-08:00
      timestamptz | 'infinity' | TIMESTAMP_LTZ(6) | 9999-12-31T15:59:59.999999-08:00
      interval | '1 year 2 days 03:00:00.5' | VARCHAR(16777216) | P1Y2DT3H0.5S
      varchar(3) | '😀é''' | VARCHAR(3) | 😀é'
      char(4) | 'ab' | VARCHAR(4) | ab
      text | E'\\\\\\\\N' | VARCHAR(16777216) | \\\\N
      text | '' | VARCHAR(16777216) |\s
      json | '{"a": [18446744073709551615, "\\t"]}' | VARIANT | {"a":[18446744073709551615,"\\t"]}
      jsonb | '"42"' | VARIANT | "42"
      bytea | '\\x00ff5c' | BINARY(8388608) | 00FF5C
      uuid | '123e4567-e89b-12d3-a456-426614174000' | VARCHAR(16777216) | 123e4567-e89b-12d3-a456-426614174000
      inet | '10.0.0.1' | VARCHAR(16777216) | 10.0.0.1
      bit(3) | B'101' | VARCHAR(16777216) | 101
      int4range | '[1,5]' | VARCHAR(16777216) | [1,6)
      int[] | '{{1,NULL},{3,4}}' | ARRAY | [[1,null],[3,4]]
      text[] | ARRAY['a,"b'] | ARRAY | ["a,\\"b"]
      mood | 'sad' | VARCHAR(16777216) | sad
      price | 1.5 | NUMBER(5,2) | 1.50
      pair | (1, 'x') | VARIANT | {"a":1,"b":"x"}
      hstore | 'k=>v' | VARIANT | {"k":"v"}
      """;

  @TempDir Path folder;
  private final String database = Cluster.unique("shop");
  private Postgres source;
  private Account account;
  private String service = "high_performance";

  @BeforeEach
  void start() throws Exception {
    source = new Postgres(database);
    account = Account.create();
    // The session must not depend on these.
    for (String setting :
        List.of("datestyle = 'SQL, DMY'", "bytea_output = escape", "extra_float_digits = -3")) {
      source.execute("ALTER DATABASE " + database + " SET " + setting);
    }
    source.execute("CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy', 'glad')");
  }

  @AfterEach
  void stop() throws Exception {
    account.close();
    source.close();
  }

  @Tag("behaviour")
  @ParameterizedTest
  @ValueSource(strings = {"classic", "high_performance"})
  void everyTypeArrivesAsItWas(String chosen) throws Exception {
    service = chosen;
    List<String[]> types = TYPES.lines().map(line -> line.split(" \\| ", -1)).toList();
    source.execute(
        "CREATE DOMAIN amount AS numeric(5,2); CREATE DOMAIN price AS amount",
        "CREATE TYPE pair AS (a int, b text); CREATE EXTENSION hstore",
        "CREATE TABLE \"All, types\" (\"the \"\"id?\" int PRIMARY KEY, %s)"
            .formatted(
                types.stream().map(t -> "c" + types.indexOf(t) + " " + t[0]).collect(joining(","))),
        "COMMENT ON COLUMN \"All, types\".c0 IS 'it''s'",
        "INSERT INTO \"All, types\" VALUES (1, %s)"
            .formatted(types.stream().map(type -> type[1]).collect(joining(","))),
        "INSERT INTO \"All, types\" VALUES (2)");

    assertThat(copy(0, "--table", "\"All, types\"").out()).contains("Copied 2 new rows");

    List<Map<String, Object>> columns = account.query("DESC TABLE \"ALL, TYPES\"");
    assertThat(columns.get(0)).containsEntry("name", "THE \"ID?").containsEntry("null?", "N");
    assertThat((String) columns.get(1).get("comment")).startsWith("it's");
    assertThat(columns.stream().skip(1).map(column -> column.get("type")))
        .containsExactlyElementsOf(types.stream().map(type -> type[2]).toList());
    account.execute("ALTER SESSION SET TIMEZONE = 'America/Los_Angeles'");
    List<List<String>> rows =
        rows("SELECT * EXCLUDE \"THE \"\"ID?\" FROM \"ALL, TYPES\" ORDER BY c0");
    assertThat(rows.get(0)).containsExactlyElementsOf(types.stream().map(t -> t[3]).toList());
    assertThat(rows.get(1)).containsOnly("null");
  }

  @Test
  void controlCharactersArriveAndValuesThatSnowflakeCannotHoldAreRescued() throws Exception {
    source.execute(
        "CREATE TABLE odd (id int PRIMARY KEY, c text, n numeric(5,2), d date, s timestamptz, t time)",
        "INSERT INTO odd SELECT 1, string_agg(chr(i), ''), 'NaN', '10000-01-01', '0044-03-15 10:00Z BC', '24:00' FROM generate_series(1, 127) i");

    assertThat(copy(0, "--table", "odd").err()).contains("ODD.RECORD_RESCUED");

    assertThat(rows("SELECT c FROM odd")).isEqualTo(source.query("SELECT c FROM odd"));
    assertThat(rows("SELECT n, d, s, t, record_rescued FROM odd").toString().replace("\"", ""))
        .isEqualTo(
            "[[null, null, null, null, {d:10000-01-01,n:NaN,s:0044-03-15 10:00:00 BC,t:24:00:00}]]");
  }

  @ParameterizedTest
  @CsvSource({
    "int, 7, text, 8, A9, VARCHAR",
    "date, 2026-01-01, timestamp, 2026-01-02, 2026-01-03 10:30, TIMESTAMP_NTZ"
  })
  void aColumnWithANewTypeStopsTheCopyBeforeTheFirstRowThatNeedsIt(
      String before, String first, String after, String fits, String needs, String type)
      throws Exception {
    String table = "was_" + before;
    source.execute(
        "CREATE TABLE %s (id int PRIMARY KEY, v %s)".formatted(table, before),
        "INSERT INTO %s VALUES (1, '%s')".formatted(table, first));
    copy(0, "--table", table);
    source.execute(
        "ALTER TABLE %s ALTER v TYPE %s".formatted(table, after),
        "INSERT INTO %s VALUES (2, NULL), (3, '%s'), (4, '%s')".formatted(table, fits, needs));

    assertThat(copy(1, "--table", table).err())
        .contains("id = 4", "needs the type " + type, "Drop");
    assertThat(rows("SELECT id FROM " + table + " WHERE v IS NULL")).hasToString("[[2]]");

    account.execute("DROP TABLE " + table);
    copy(0, "--table", table);
    assertThat(rows("SELECT COUNT(v) FROM " + table)).hasToString("[[3]]");
  }

  @Test
  void valuesThatANewCopyWouldAlsoRescueStopNoCopy() throws Exception {
    account.execute(
        "CREATE TABLE twins (id NUMBER, code NUMBER, j OBJECT, record_rescued VARIANT)");
    source.execute(
        "CREATE TABLE twins (id int PRIMARY KEY, code int, \"CODE\" text, j json)",
        "INSERT INTO twins VALUES (1, NULL, 'x', NULL), (2, 2, NULL, '{\"k\\u0000\": 1}')");

    copy(0, "--table", "twins");

    assertThat(rows("SELECT COUNT(record_rescued) FROM twins")).hasToString("[[2]]");
  }

  @Test
  void aDecimalThatHasGainedScaleStopsTheCopyBeforeTheFirstRowThatNeedsIt() throws Exception {
    source.execute(
        "CREATE TABLE prices (id int PRIMARY KEY, price numeric(10,2))",
        "INSERT INTO prices VALUES (1, 1.25)");
    copy(0, "--table", "prices");
    source.execute(
        "ALTER TABLE prices ALTER price TYPE numeric(12,4)",
        "INSERT INTO prices VALUES (2, 2.5), (3, 'NaN'), (4, 4.1234), (5, 5)");

    assertThat(copy(1, "--table", "prices").err()).contains("id = 4", "NUMBER(10,2)", "Drop");
    assertThat(rows("SELECT price FROM prices ORDER BY id"))
        .hasToString("[[1.25], [2.50], [null]]");

    account.execute("DROP TABLE prices");
    copy(0, "--table", "prices");
    assertThat(rows("SELECT SUM(price) FROM prices")).hasToString("[[12.8734]]");
  }

  /** The values are in the server's order, which for most is not that of their text. */
  @Test
  void eachTableOfASchemaResumesInTheServersOrder() throws Exception {
    List<String> keys =
        List.of(
            "text COLLATE \"und-x-icu\"|'a'|'B'|'é''?\\'|'Z'",
            "mood|'sad'|'ok'|'happy'|'glad'",
            "bytea|'\\x00'|'\\x7f'|'\\x80'|'\\xff00'",
            "timestamptz|'-infinity'|'2024-01-01 00:00:00.000001'|'2024-01-01 00:00:00.000002'|'infinity'",
            "real|0.01|0.1|0.7|10",
            "money|-1|9|1000.5|20000");
    source.execute("CREATE SCHEMA \"My keys\"");
    insert(keys, "CREATE TABLE %s (a %s, b int, n int, PRIMARY KEY (a, b))");
    insert(keys, "INSERT INTO %s VALUES (%3$s, 7, 1), (%4$s, 7, 2), (%5$s, 2, 3)");
    assertThat(copy(0, "--schema", "\"My keys\"").out()).contains("6 of 6 tables");
    insert(keys, "INSERT INTO %s VALUES (%5$s, 10, 4), (%6$s, 1, 5)");
    copy(0, "--schema", "\"My keys\"");
    for (int i = 0; i < keys.size(); i++) {
      assertThat(rows("SELECT n FROM k" + i + " ORDER BY n"))
          .as(keys.get(i))
          .hasToString("[[1], [2], [3], [4], [5]]");
    }
  }

  private void insert(List<String> keys, String template) throws Exception {
    for (int i = 0; i < keys.size(); i++) {
      String given = "\"My keys\".k" + i + "|" + keys.get(i);
      source.execute(template.formatted((Object[]) given.split("\\|", -1)));
    }
  }

  @Test
  void aTableThatFailsHoldsUpNoOtherAndOneSummaryHasThemAll() throws Exception {
    source.execute(
        "CREATE TABLE a (id int PRIMARY KEY); INSERT INTO a VALUES (1), (5)",
        "CREATE TABLE b (id int)",
        "CREATE TABLE c (id int PRIMARY KEY) PARTITION BY RANGE (id)",
        "CREATE TABLE c1 PARTITION OF c DEFAULT; INSERT INTO c VALUES (1), (2), (3)",
        "CREATE TABLE d (id int PRIMARY KEY); ALTER TABLE d ENABLE ROW LEVEL SECURITY",
        "CREATE VIEW v AS SELECT id FROM a");

    Outcome first = copy(1, "--schema", "public");

    assertThat(summary(first))
        .containsExactly(
            "a A 2 2 2 complete",
            "b failed",
            "c C 3 3 3 complete",
            "d failed",
            "2 of 4 tables are complete.");
    assertThat(first.err()).contains("public.b has no primary key", "row-level security");

    source.execute("INSERT INTO a VALUES (2); INSERT INTO c VALUES (4)");
    Outcome second = copy(1, "--table", "a,public.c", "--table", database + ".public.a");
    assertThat(summary(second))
        .containsExactly(
            "a A 0 2 3 counts differ", "c C 1 4 4 complete", "1 of 2 tables are complete.");
    assertThat(second.err()).contains("1 row(s) were committed to " + database + ".public.a");
  }

  private List<String> summary(Outcome outcome) {
    return outcome
        .out()
        .lines()
        .skip(2)
        .map(line -> line.replace(database + ".public.", "").replaceAll(" +", " "))
        .toList();
  }

  @Test
  void whatCouldMissOrMixRowsIsRefused() throws Exception {
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, n int); INSERT INTO t VALUES (1, 1), (2, 1)",
        "CREATE UNIQUE INDEX ON t (n) WHERE id = 1",
        "CREATE TABLE \"T\" (id int PRIMARY KEY)",
        "CREATE TABLE parent (id int PRIMARY KEY); CREATE TABLE child () INHERITS (parent)",
        "INSERT INTO parent VALUES (1); INSERT INTO child VALUES (1)");

    assertThat(copy(1, "--table", "t", "--cursor", "n").err()).contains("--cursor n,id");
    assertThat(copy(1, "--table", "parent").err()).contains("not unique");
    assertThat(copy(1, "--table", "t,none").err()).contains("no table none");
    assertThat(copy(1, "--schema", "none").err()).contains("no schema none");
    assertThat(copy(1, "--schema", "public").err()).contains("would both go to T");
    assertThat(copy(2, "--table", "t,parent", "--to", "u").err()).contains("one --table");
    assertThat(copy(2).err()).contains("Give --table or --schema");
    assertThat(account.query("SHOW TABLES")).isEmpty();

    copy(0, "--table", "t");
    try (Postgres first = source) {
      source = new Postgres(database + "_2");
      source.execute("CREATE TABLE t (id int PRIMARY KEY)");
      assertThat(copy(1, "--table", "t").err())
          .as("the same name in another database than " + first.url())
          .contains("--table " + database + ".public.t --cursor id");
    }
  }

  @Test
  void aLaterRunFollowsTheColumns() throws Exception {
    source.execute(
        "CREATE TABLE t (id int PRIMARY KEY, note varchar(1), gone int)",
        "INSERT INTO t VALUES (1, 'a', 1)");
    copy(0, "--table", "t");
    source.execute(
        "ALTER TABLE t ALTER id TYPE bigint, ALTER note TYPE text, DROP gone, ADD price numeric(5,2)",
        "INSERT INTO t VALUES (2, 'b', 1), (99999999999, 'longer', 1.5), (99999999999999, 'c', 2)");
    assertThat(copy(0, "--table", "t").out()).contains("Copied 3 new rows");
    assertThat(rows("SELECT id, note, gone, price FROM t WHERE id <> 2 ORDER BY id"))
        .hasToString(
            "[[1, a, 1, null], [99999999999, longer, null, 1.50], [99999999999999, c, null, 2.00]]");
  }

  @Test
  void aPasswordIsTakenFromAnyUsualPlaceAndNeverPrinted() throws Exception {
    String config = Outcome.config(account.settings(), folder);
    String address = "127.0.0.1:" + Postgres.port() + "/" + database;
    Map.of(
            "postgres://reader:hunter%32@" + address, "no table t",
            "jdbc:postgresql://" + address + "?User=reader&PASSWORD=hunter%32", "no table t",
            "postgresql://reader:hunter3@" + address, "FIRN_SOURCE_PASSWORD",
            "jdbc:postgresql://" + address + "?user=reader;password=hunter2", "Write --from",
            "jdbc:postgresql://" + address + "?password=hunter2&connectTimeout=x", "Cannot log in")
        .forEach(
            (url, expected) ->
                assertThat(Outcome.of("copy", "--config", config, "--from", url, "--table=t").err())
                    .as(url)
                    .contains(expected)
                    .doesNotContain("hunter"));
  }

  private Outcome copy(int status, String... arguments) throws Exception {
    List<String> all = new ArrayList<>(List.of("copy", "--service", service));
    all.addAll(List.of("--config", Outcome.config(account.settings(), folder)));
    all.addAll(List.of("--from", source.url() + "&password=" + Postgres.PASSWORD));
    all.addAll(List.of(arguments));
    Outcome outcome = Outcome.of(all.toArray(String[]::new));
    assertThat(outcome.status()).as(outcome.toString()).isEqualTo(status);
    return outcome;
  }

  private List<List<String>> rows(String sql) {
    return TextRows.of(account, sql);
  }
}
