package io.firn.tools.emulator.streaming;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.github.luben.zstd.Zstd;
import com.snowflake.ingest.streaming.SnowflakeStreamingIngestClientFactory;
import io.firn.snowflake.Client;
import io.firn.testing.Account;
import io.firn.testing.Await;
import io.firn.tools.emulator.Emulator;
import io.firn.tools.emulator.channel.ChannelQuota;
import io.firn.tools.emulator.streaming.Fault.Kind;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The emulator's high-performance service, over plain REST and through Snowflake's SDK. */
class HighPerformanceTest {
  private static final String TOKEN = "last_committed_offset_token";
  private static final String CODE = "channel_status_code";
  private static final String ROW = "{\"n\":1}\n";

  private static Account account;
  private RestClient rest;

  @BeforeAll
  static void start() {
    account = Account.isolated();
  }

  @BeforeEach
  void open() throws Exception {
    account.execute("CREATE OR REPLACE TABLE t (n NUMBER(3,0) NOT NULL) ERROR_LOGGING = TRUE");
    open("t");
  }

  @AfterEach
  void heal() throws Exception {
    account.emulator().inject(Fault.HEAL);
    account.reconnect();
  }

  @AfterAll
  static void stop() {
    account.close();
  }

  @Test
  void snowflakesOwnSdkOpensAChannelAppendsAndSeesItsCommit() throws Exception {
    assertThat(System.getenv("AWS_ENDPOINT_URL"))
        .as("AWS_ENDPOINT_URL, without which a large flush would go to the real S3")
        .startsWith("http://127.0.0.1");
    assertThat(System.getenv("AWS_EC2_METADATA_DISABLED")).isEqualTo("true");
    Properties login = new Properties();
    login.put("url", account.emulator().url());
    login.put("account", Emulator.ACCOUNT);
    login.put("user", Emulator.USER);
    login.put("role", Emulator.ROLE);
    login.put(
        "private_key", Base64.getEncoder().encodeToString(Account.KEYS.getPrivate().getEncoded()));
    String schema = account.settings().get("snowflake.schema.name");
    try (var client =
        SnowflakeStreamingIngestClientFactory.builder("sdk", "FIRN_DB", schema, "T-STREAMING")
            .setProperties(login)
            .build()) {
      var channel = client.openChannel("SDK").getChannel();
      for (int n = 0; n < 100; n++) {
        channel.appendRow(Map.of("n", n), "" + n);
      }
      Await.equal("the token", "99", channel::getLatestCommittedOffsetToken);
    }
    assertThat(account.query("SELECT DISTINCT n FROM t")).hasSize(100);
    assertThat(account.count("t")).isEqualTo(100);
  }

  @Test
  void storesEveryColumnTypeExactly() throws Exception {
    String row =
        Samples.create(account, "typed").stream()
            .map(sample -> '"' + sample.column() + "\":" + sample.json())
            .collect(joining(",", "{", "}\r\n"));
    open("typed");
    rest.append("1", Zstd.compress(row.getBytes(UTF_8)), "zstd").json();
    Await.equal("the token", "1", () -> rest.status(TOKEN));
    Samples.assertStored(account, "typed", 1);
  }

  @Test
  void skipsBadRowsCountsThemAndLogsThemWhileTheTokenMovesOn() throws Exception {
    List<String> bad =
        List.of("{\"n\":\"abc\"}", "{\"n\":1000}", "{\"n\":1e999999999}", "{}", "{\"n\":", "[1]");
    store("9", ROW + String.join("\n", bad) + "\n{\"N\":\"2.5\",\"unknown\":true}\n");

    assertThat(account.query("SELECT * FROM t ORDER BY n")).hasToString("[{N=1}, {N=3}]");
    assertThat(rest.status("rows_error_count")).isEqualTo("6");
    assertThat(rest.status("last_error_offset_upper_bound")).isEqualTo("9");
    assertThat(rest.open("{}").json().at("/channel_status/rows_error_count").asInt()).isEqualTo(6);
    assertThat(account.query("SELECT error_data:\"$1\"::string AS line FROM ERROR_TABLE(t)"))
        .map(row -> row.get("LINE"))
        .containsExactlyInAnyOrderElementsOf(bad);
  }

  @Test
  void aKeyFillsEveryColumnThatDiffersOnlyInCaseUnlessThatHasItsOwn() throws Exception {
    account.execute("CREATE TABLE cased (n INT, a INT, \"a\" INT)");
    open("cased");
    store("1", "{\"n\":1,\"a\":7}\n{\"n\":2,\"a\":7,\"A\":null}\n");
    assertThat(account.query("SELECT * FROM cased ORDER BY n"))
        .hasToString("[{N=1, A=7, a=7}, {N=2, A=null, a=7}]");
  }

  @Test
  void aDefaultFillsAnAbsentKeyButNotANull() throws Exception {
    account.execute("CREATE TABLE filled (n INT, d INT DEFAULT 7)");
    open("filled");
    store("1", ROW + "{\"n\":2,\"d\":null}\n");
    assertThat(account.query("SELECT d FROM filled ORDER BY n")).hasToString("[{D=7}, {D=null}]");
  }

  @Test
  void aJsonNullForAVariantIsAVariantNull() throws Exception {
    account.execute("CREATE OR REPLACE TABLE nulls (n NUMBER, v VARIANT)");
    open("nulls");
    store("1", ROW + "{\"n\":2,\"v\":null}\n");
    assertThat(account.query("SELECT TYPEOF(v) AS t FROM nulls ORDER BY n"))
        .hasToString("[{T=null}, {T=NULL_VALUE}]");
  }

  @Test
  void migratingAClassicTokenLeavesTheOpenChannelValid() throws Exception {
    try (Client classic = new Client(account, "old", "classic")) {
      classic.snowflake.streaming().open(Client.TABLE, "old", "7").close();
    }
    account.execute("SELECT SYSTEM$MIGRATE_SSV1_CHANNEL_OFFSET('t', 'OLD', 'c', 'T-STREAMING')");
    assertThat(rest.status(TOKEN)).isEqualTo("7");
    store("8", ROW);
    assertThat(account.count("t")).isEqualTo(1);
  }

  @Test
  void evolvesATableThatAllowsIt() throws Exception {
    account.execute("ALTER TABLE t SET ENABLE_SCHEMA_EVOLUTION = TRUE");
    store("1", ROW + "{\"blank\":null,\"late\":null}\n{\"late\":1.25,\"nested\":[1]}\n");
    assertThat(account.query("DESC TABLE t"))
        .map(row -> row.get("name") + " " + row.get("type") + " " + row.get("null?"))
        .containsExactly(
            "N NUMBER(3,0) Y",
            "BLANK VARCHAR(16777216) Y",
            "LATE NUMBER(38,2) Y",
            "NESTED VARIANT Y");
    assertThat(account.count("t")).isEqualTo(3);

    String tooMany =
        IntStream.range(0, 101).mapToObj(n -> "\"f" + n + "\":1").collect(joining(",", "{", "}\n"));
    rest.append("2", tooMany).json();
    Await.equal("the status", "ERR_CHANNEL_MUST_BE_REOPENED", () -> rest.status(CODE));
    assertThat(rest.status(TOKEN)).isEqualTo("1");
  }

  @Test
  void refusesARepeatedAppendAndAFormerWriter() throws Exception {
    String first = rest.continuation;
    store("1", ROW);
    String second = rest.continuation;
    rest.continuation = first;
    assertThat(rest.append("1", ROW).text()).contains("STALE_CONTINUATION_TOKEN_SEQUENCER");
    rest.open("{}").json();
    rest.continuation = second;
    assertThat(rest.append("2", ROW).status()).isEqualTo(400);
    assertThat(account.count("t")).isEqualTo(1);
  }

  @Test
  void aReopenDiscardsAcknowledgedRowsUnlessToldToFail() throws Exception {
    account.emulator().inject(Fault.of(Kind.HOLD_COMMITS));
    rest.append("1", ROW).json();
    assertThat(rest.open("{\"fail_on_uncommitted_rows\":true}").status()).isEqualTo(409);
    rest.open("{\"offset_token\":\"41\"}").json();
    heal();
    assertThat(rest.status(TOKEN)).isEqualTo("41");
    store("42", ROW);
    assertThat(account.count("t")).isEqualTo(1);
  }

  @Test
  void aReplacedTableShowsOnlyInTheStatus() throws Exception {
    store("1", ROW);
    account.execute("CREATE OR REPLACE TABLE t (n INT)");
    assertThat(rest.append("2", ROW).status()).isEqualTo(200);
    assertThat(rest.status(CODE)).isEqualTo("ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED");
    assertThat(rest.open("{}").json().at("/channel_status/" + TOKEN).isNull()).isTrue();
    store("3", ROW);
    assertThat(account.count("t")).isEqualTo(1);
  }

  @Test
  void statusNamesAreCaseSensitiveAndADroppedChannelHasNone() throws Exception {
    assertThat(rest.statuses().fieldNames()).toIterable().containsExactly("C", "c");
    rest.drop().json();
    assertThat(rest.statuses()).isEmpty();
  }

  @Test
  void refusesAppendsThatAreTooLargeTooFastOrUnfinished() throws Exception {
    long before = account.emulator().streaming().appendsOverLimit();
    assertThat(rest.append("1", "{\"n\":1}").status()).isEqualTo(400);
    assertThat(rest.append("1", ROW.repeat(500_001)).status()).isEqualTo(413);

    // Compressed it is small, but it uses up the channel's bytes for five seconds.
    byte[] large = Zstd.compress((" ".repeat(120_000_000) + ROW).getBytes(UTF_8));
    assertThat(rest.append("1", large, "zstd").status()).isEqualTo(200);
    assertThat(rest.append("2", ROW).status()).isEqualTo(429);
    assertThat(account.emulator().streaming().appendsOverLimit()).isEqualTo(before + 2);
  }

  @Test
  void allowsTenRequestsASecond() {
    ChannelQuota allowance = new ChannelQuota();
    long start = System.nanoTime();
    long passed = IntStream.range(0, 1000).filter(n -> allowance.spend(1)).count();
    assertThat(passed).isBetween(10L, 11 + (System.nanoTime() - start) / 100_000_000);
  }

  @Test
  void theIngestHostTakesOnlyACurrentTokenOfARoleWithTheGrant() throws Exception {
    rest.bearer = RestClient.jwt();
    assertThat(rest.open("{}").status()).isEqualTo(401);
    rest.logIn();
    account.emulator().inject(Fault.of(Kind.EXPIRE_LOGINS));
    assertThat(rest.append("1", ROW).status()).isEqualTo(401);
    rest.logIn();
    store("1", ROW);
    account.emulator().inject(Fault.of(Kind.REVOKE_GRANT));
    assertThat(rest.append("2", ROW).status()).isEqualTo(404);
  }

  @Test
  void oauthNeedsTheClientsSecretAndItsRefreshToken() throws Exception {
    account.emulator().streaming().bearers().allowOAuth(Emulator.USER, "id", "secret", "refresh");
    assertThat(oauth("id:wrong", "refresh").status()).isEqualTo(401);
    assertThat(oauth("id:secret", "wrong").text()).contains("invalid_grant");
    rest.bearer = oauth("id:secret", "refresh").json().path("access_token").asText();
    store("1", ROW);
  }

  @Test
  void faultsArriveOverHttpAndStrikeOnlyWhatTheyName() throws Exception {
    String url = account.emulator().url();
    long before = Fault.strikes(url);
    Fault.http(503).on(Fault.Call.APPEND).matching("t-streaming").times(1).send(url);
    Fault.http(500).matching("no such request").send(url);
    Fault.of(Kind.SKIP_ROWS).times(2).send(url);
    assertThat(rest.status(CODE)).isEqualTo("SUCCESS");
    assertThat(rest.append("1", ROW).status()).isEqualTo(503);
    store("1", ROW.repeat(3));
    assertThat(account.count("t")).isEqualTo(1);
    assertThat(Fault.strikes(url)).isEqualTo(before + 1);

    byte[] typo = "{\"kind\":\"HAEL\"}".getBytes(UTF_8);
    assertThat(rest.call("POST", Fault.PATH, typo).status()).isEqualTo(415);
    assertThat(rest.call("POST", Fault.PATH, typo, "Content-Type", "application/json").text())
        .contains("HAEL", "HEAL");
  }

  private RestClient.Answer oauth(String client, String refreshToken) throws Exception {
    byte[] form = ("grant_type=refresh_token&refresh_token=" + refreshToken).getBytes(UTF_8);
    String basic = "Basic " + Base64.getEncoder().encodeToString(client.getBytes(UTF_8));
    return rest.call("POST", "/oauth/token-request", form, "Authorization", basic);
  }

  private void open(String table) throws Exception {
    rest = new RestClient(account, table);
    rest.open("{}").json();
  }

  private void store(String token, String lines) throws Exception {
    rest.append(token, lines).json();
    Await.equal("the token", token, () -> rest.status(TOKEN));
  }
}
