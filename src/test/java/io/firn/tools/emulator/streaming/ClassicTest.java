package io.firn.tools.emulator.streaming;

import static io.firn.tools.emulator.streaming.Fault.Call.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.testing.Account;
import io.firn.testing.Await;
import io.firn.tools.emulator.Emulator;
import io.firn.tools.emulator.streaming.Fault.Kind;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import net.snowflake.ingest.streaming.OpenChannelRequest;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestChannel;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClientFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The emulator as Snowflake's classic SDK sees it. */
class ClassicTest {
  private static Account account;
  private static SnowflakeStreamingIngestClient client;

  @BeforeAll
  static void connect() {
    account = Account.isolated();
    client = client("ZSTD");
  }

  @BeforeEach
  void createTable() {
    account.execute("CREATE OR REPLACE TABLE t (n INT)");
  }

  @AfterEach
  void heal() throws Exception {
    account.emulator().inject(Fault.HEAL);
    account.reconnect();
  }

  @AfterAll
  static void disconnect() throws Exception {
    client.close();
    account.close();
  }

  @Test
  void storesEveryColumnTypeExactly() throws Exception {
    List<Samples.Sample> samples = Samples.create(account, "typed");
    Map<String, Object> row = new HashMap<>();
    samples.forEach(sample -> row.put(sample.column(), sample.classic()));
    try (SnowflakeStreamingIngestClient gzip = client("GZIP")) {
      var channel = gzip.openChannel(request("typed", "c").build());
      channel.insertRows(List.of(Map.of(), row, Map.of(), row), "3");
      channel.close().get();
    }
    Samples.assertStored(account, "typed", 2);
    assertThat(account.count("typed")).isEqualTo(4);
  }

  @Test
  void keepsTheCaseOfQuotedNamesAndSurvivesADroppedColumn() throws Exception {
    account.execute("CREATE TABLE \"low\" (gone INT, \"a\" INT NOT NULL, a BOOLEAN)");
    account.execute("ALTER TABLE \"low\" DROP COLUMN gone");
    var channel = client.openChannel(request("\"low\"", "my-topic.x_0").build());
    for (int n = 0; n < 20; n++) {
      channel.insertRow(Map.of("\"a\"", n, "a", n % 3 == 0), "" + n);
    }
    commit(channel, "19");
    assertThat(channel.getName()).isEqualTo("MY-TOPIC.X_0");
    assertThat(account.count("\"low\" WHERE a = (\"a\" % 3 = 0)")).isEqualTo(20);
  }

  @Test
  void aReopenKeepsTheTokenAndDiscardsAcknowledgedRows() throws Exception {
    var channel = open("c");
    store(channel, 1);
    account.emulator().inject(Fault.of(Kind.HOLD_COMMITS));
    send(channel, 2);
    assertThat(channel.getLatestCommittedOffsetToken()).isEqualTo("1");

    var reopened = open("c");
    account.emulator().inject(Fault.HEAL);
    assertThat(reopened.getLatestCommittedOffsetToken()).isEqualTo("1");
    store(reopened, 3);
    assertThat(stored()).containsExactly(1, 3);
  }

  @Test
  void aStolenChannelTakesTheWholeOfItsChunkDown() throws Exception {
    var stolen = open("stolen");
    var neighbour = open("neighbour");
    account.emulator().inject(Fault.of(Kind.STEAL).matching("stolen"));
    stolen.insertRow(Map.of("n", 1), "1");
    send(neighbour, 2);
    assertThat(List.of(stolen.isValid(), neighbour.isValid())).containsOnly(false);
    store(open("neighbour"), 3);
    assertThat(stored()).containsExactly(3);
  }

  @Test
  void aChangeOfColumnsInvalidatesAChannelButKeepsItsToken() throws Exception {
    var channel = open("c");
    store(channel, 1);
    account.execute("ALTER TABLE t ADD COLUMN m INT");
    send(channel, 2);
    assertThat(channel.isValid()).isFalse();
    assertThat(open("c").getLatestCommittedOffsetToken()).isEqualTo("1");
    assertThat(stored()).containsExactly(1);
  }

  @Test
  void aReplacedTableHasNoChannels() throws Exception {
    var channel = open("c");
    store(channel, 1);
    createTable();
    send(channel, 2);
    assertThat(channel.isValid()).isFalse();
    assertThat(open("c").getLatestCommittedOffsetToken()).isNull();
    assertThat(stored()).isEmpty();
  }

  @Test
  void aRepeatedRegistrationIsRefused() throws Exception {
    var channel = open("c");
    account.emulator().inject(Fault.of(Kind.LOSE_ANSWER).on(APPEND).times(1));
    send(channel, 1);
    assertThat(channel.isValid()).isFalse();
    account.awaitRows("t", 1);
    assertThat(open("c").getLatestCommittedOffsetToken()).isEqualTo("1");
  }

  @Test
  void nothingCommitsPastABlobThatWasDropped() throws Exception {
    var channel = open("c");
    account.emulator().inject(Fault.http(400).on(APPEND).times(1));
    assertThatThrownBy(() -> send(channel, 1)).isInstanceOf(ExecutionException.class);
    send(channel, 2);
    assertThat(channel.isValid()).isFalse();
    store(open("c"), 3);
    assertThat(stored()).containsExactly(3);
  }

  @Test
  void aTokenCanBeSetAtOpenOrBySqlAndGoesWithItsChannel() throws Exception {
    var channel = client.openChannel(request("t", "c").setOffsetToken("41").build());
    assertThat(channel.getLatestCommittedOffsetToken()).isEqualTo("41");
    account.execute("SELECT SYSTEM$SNOWPIPE_STREAMING_UPDATE_CHANNEL_OFFSET_TOKEN('t', 'c', '7')");
    account.execute("SELECT SYSTEM$SNOWPIPE_STREAMING_MIGRATE_CHANNEL_OFFSET_TOKEN('t', 'c', 'd')");
    account.execute("SELECT SYSTEM$MIGRATE_SSV1_CHANNEL_OFFSET('t', 'D', 'e', 'T-STREAMING')");
    assertThat(account.query("SHOW CHANNELS IN TABLE t"))
        .map(row -> row.get("parent_domain") + " " + row.get("name") + row.get("offset_token"))
        .containsExactlyInAnyOrder("TABLE D7", "PIPE E7");

    open("d").close(true).get();
    assertThat(open("d").getLatestCommittedOffsetToken()).isNull();
  }

  @Test
  void refusesATableWithADefault() {
    account.execute("CREATE OR REPLACE TABLE t (n INT DEFAULT 7)");
    assertThatThrownBy(() -> open("c")).hasStackTraceContaining("default value");
  }

  @Test
  void needsATableAGrantAndAKey() throws Exception {
    assertThatThrownBy(() -> client.openChannel(request("absent", "c").build()))
        .hasStackTraceContaining("ABSENT does not exist or is not authorized");
    var channel = open("c");
    account.emulator().inject(Fault.of(Kind.REVOKE_GRANT));
    send(channel, 1);
    assertThat(channel.isValid()).isFalse();
    assertThatThrownBy(() -> open("c")).hasStackTraceContaining("not authorized");

    account.emulator().inject(Fault.of(Kind.REVOKE_KEY));
    assertThatThrownBy(() -> open("c")).isInstanceOf(SecurityException.class);
    heal();
    store(open("c"), 2);
    assertThat(stored()).containsExactly(2);
  }

  private static SnowflakeStreamingIngestClient client(String compression) {
    Properties login = new Properties();
    login.put("url", account.emulator().url());
    login.put("user", Emulator.USER);
    login.put("role", Emulator.ROLE);
    login.put(
        "private_key", Base64.getEncoder().encodeToString(Account.KEYS.getPrivate().getEncoded()));
    return SnowflakeStreamingIngestClientFactory.builder(compression)
        .setProperties(login)
        .setParameterOverrides(
            Map.of(
                "bdec_parquet_compression_algorithm", compression, "max_client_lag", "10 minute"))
        .build();
  }

  private static OpenChannelRequest.OpenChannelRequestBuilder request(String table, String name) {
    return OpenChannelRequest.builder(name)
        .setDBName(Emulator.DATABASE)
        .setSchemaName(account.settings().get("snowflake.schema.name"))
        .setTableName(table)
        .setOnErrorOption(OpenChannelRequest.OnErrorOption.ABORT);
  }

  private static SnowflakeStreamingIngestChannel open(String name) {
    return client.openChannel(request("t", name).build());
  }

  private static void send(SnowflakeStreamingIngestChannel channel, int n) throws Exception {
    channel.insertRow(Map.of("n", n), "" + n);
    client.flush().get();
  }

  private static void store(SnowflakeStreamingIngestChannel channel, int n) throws Exception {
    channel.insertRow(Map.of("n", n), "" + n);
    commit(channel, "" + n);
  }

  private static void commit(SnowflakeStreamingIngestChannel channel, String token)
      throws Exception {
    client.flush().get();
    Await.equal("the token", token, channel::getLatestCommittedOffsetToken);
  }

  private static List<Integer> stored() {
    return account.query("SELECT n FROM t ORDER BY n").stream()
        .map(row -> ((BigDecimal) row.get("N")).intValue())
        .toList();
  }
}
