package io.firn.snowflake.channel;

import static io.firn.common.Failure.Kind.FATAL;
import static io.firn.snowflake.Client.TABLE;
import static io.firn.snowflake.Client.assertFails;
import static io.firn.snowflake.Client.key;
import static io.firn.snowflake.SnowflakeSettings.MIGRATION;
import static io.firn.snowflake.SnowflakeSettings.PREFIX_CHANNELS;
import static io.firn.snowflake.SnowflakeSettings.TAKEOVER;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.delivery.Channel;
import io.firn.delivery.ChannelKey;
import io.firn.snowflake.Client;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.testing.Account;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("behaviour")
class PartitionChannelsTest {
  private static final String CLASSIC = "classic";
  private static final String FAST = "high_performance";
  private static final ChannelKey ORDERS = key("orders", 0);

  private final Account account = Account.create();
  private final List<Client> clients = new ArrayList<>();

  @BeforeEach
  void createTable() {
    account.execute(Client.CREATE);
  }

  @AfterEach
  void close() {
    clients.forEach(Client::close);
    account.close();
  }

  @Test
  void switchingServiceCarriesWholeTokensAndFencesTheClassicWriter() {
    Client classic = client(CLASSIC);
    classic.snowflake.channels().open(ORDERS.asBookmark(), "-1:8");
    Channel zombie = classic.snowflake.channels().open(ORDERS, "9:5");
    classic.append(zombie, 10, 19);

    // Even a v4 config, which skips the tokens of Snowflake's connector, takes Firn's own.
    Client fast = client(FAST, "firn.dialect", "v4");
    Channel heir = fast.open();
    assertThat(heir.opened().token()).isEqualTo("9:5");
    assertThat(fast.status(heir).token()).isEqualTo("9:5");
    int channels = account.query("SHOW CHANNELS").size();
    assertThat(fast.snowflake.channels().bookmarkToken(ORDERS)).isEqualTo("-1:8");
    assertThat(fast.snowflake.channels().bookmarkToken(key("orders", 1))).isNull();
    assertThat(account.query("SHOW CHANNELS")).hasSize(channels);

    assertThat(classic.flush(zombie).failure()).isNotNull();
    assertFails(FATAL, classic::open).hasMessageContainingAll("high_performance", "orders:1");
    assertThat(account.count("t")).isZero();
  }

  @Test
  void anInheritedTokenSurvivesACrashAndGivesWayToTheChannelsOwn() {
    leftBySnowflakesConnector(CLASSIC, "orders_0", "99");
    leftBySnowflakesConnector(CLASSIC, "orders_1", "7");
    assertThat(token(client(FAST), ORDERS)).isEqualTo("99");
    Client restarted = client(FAST);
    Channel channel = restarted.open();
    assertThat(channel.opened().token()).isEqualTo("99");
    restarted.store(channel, 100, 104);

    Client later = client(FAST);
    assertThat(token(later, ORDERS)).isEqualTo("104");
    assertThat(token(later, key("orders", 1))).isEqualTo("7");
  }

  @Test
  void aResetChannelTakesNothingFromItsPredecessor() {
    leftBySnowflakesConnector(CLASSIC, "orders_0", "99");
    client(FAST).snowflake.channels().open(ORDERS, "-1");
    assertThat(token(client(FAST), ORDERS)).isEqualTo("-1");
  }

  @Test
  void aNewGenerationStartsAfreshAndIsTheWayBackToClassic() {
    leftBySnowflakesConnector(FAST, "SINK_orders_0", "99");
    assertThat(token(client(FAST), ORDERS)).isEqualTo("99");
    assertFails(FATAL, client(CLASSIC)::open).hasMessageContaining("firn.generation");
    assertThat(token(client(CLASSIC), generation("orders", 1))).isNull();
  }

  @Test
  void followsVersionFoursMigrationModes() {
    leftBySnowflakesConnector(CLASSIC, "orders_0", "99");
    assertThat(token(client(FAST, "firn.dialect", "v4"), ORDERS)).isNull();
    assertThat(token(client(FAST, MIGRATION, "skip"), ORDERS)).isNull();
    assertThat(token(client(FAST, MIGRATION, "strict"), ORDERS)).isEqualTo("99");
    assertThat(token(client(FAST, MIGRATION, "best_effort"), key("orders", 1))).isNull();
    assertFails(FATAL, () -> client(FAST, MIGRATION, "strict").open(key("orders", 1)))
        .hasMessageContainingAll("orders_1", "best_effort");

    leftBySnowflakesConnector(CLASSIC, "sink_orders_0", "42");
    Client prefixed =
        client(FAST, MIGRATION, "strict", SnowflakeSettings.MIGRATION_PREFIXED, "true");
    assertThat(token(prefixed, ORDERS)).isEqualTo("42");
  }

  @Test
  void resumesFromTheNameThatVersionTwoPointOneUsed() {
    leftBySnowflakesConnector(CLASSIC, "sink_orders_0", "99");
    assertThat(token(client(CLASSIC), ORDERS)).isEqualTo("99");
    assertThat(token(client(CLASSIC, SnowflakeSettings.FROM_PREFIXED, "false"), ORDERS)).isNull();
  }

  @Test
  void aPrefixKeepsAConnectorsOwnPositionButNeverTakesAnothers() {
    Client first = client(CLASSIC);
    Channel channel = first.open();
    first.store(channel, 0, 4);
    try (Client second = new Client(account, "second", CLASSIC, PREFIX_CHANNELS, "true")) {
      assertThat(token(second, ORDERS)).isNull();
    }
    first.store(channel, 5, 9);
    assertThat(token(client(CLASSIC, PREFIX_CHANNELS, "true"), ORDERS)).isEqualTo("9");
  }

  @Test
  void aPrefixedConnectorAsksBeforeTakingAPlainTokenOfUnknownOwner() {
    leftBySnowflakesConnector(CLASSIC, "orders_0", "99");
    assertFails(FATAL, client(CLASSIC, PREFIX_CHANNELS, "true")::open)
        .hasMessageContaining(TAKEOVER);
  }

  @ParameterizedTest
  @ValueSource(strings = {CLASSIC, FAST})
  void aTokenUnderTheRenamedTopicIsAdoptedOnlyWhenItMustBeThisTopics(String service) {
    leftBySnowflakesConnector(CLASSIC, "all_0", "99");
    assertThat(token(client(service), renamed("a", true))).isEqualTo("99");
    assertFails(FATAL, () -> client(service).open(renamed("b", false)))
        .hasMessageContainingAll("all_0", "99", TAKEOVER, "b:adopt", "b:ignore");
    Client decided = client(service, TAKEOVER, "b:adopt, ignore");
    assertThat(token(decided, renamed("b", false))).isEqualTo("99");
    assertThat(token(decided, renamed("c", false))).isNull();
  }

  @Test
  void aTopicRenamedToAnotherNeverTakesThatOnesToken() {
    Client client = client(CLASSIC);
    client.store(client.open(key("all", 0)), 0, 4);
    assertThat(token(client, renamed("a", false))).isNull();
  }

  @ParameterizedTest
  @ValueSource(strings = {CLASSIC, FAST})
  void topicsThatDifferOnlyInCaseNeverShareAChannel(String service) {
    Client established = client(service);
    Channel channel = established.open();
    assertFails(FATAL, () -> client(service).open(key("Orders", 0)))
        .hasMessageContainingAll("letter case", "Orders:1");
    established.store(channel, 0, 4);
    assertThat(token(client(service), generation("Orders", 1))).isNull();
    assertThat(token(client(service), ORDERS)).isEqualTo("4");
  }

  @Test
  void aTaskThatOutlivesItsTableStillHandsOver() {
    Client classic = client(CLASSIC);
    classic.open();
    account.execute(Client.CREATE);
    classic.store(classic.open(), 0, 4);
    assertThat(token(client(FAST, MIGRATION, "skip"), ORDERS)).isEqualTo("4");
  }

  @Test
  void theLaterOfTheTwoClassicTokensCounts() {
    Client plain = client(CLASSIC);
    Client prefixed = client(CLASSIC, PREFIX_CHANNELS, "true");
    plain.store(plain.open(), 0, 9);
    prefixed.store(prefixed.open(), 10, 99);
    Channel back = plain.open();
    assertThat(plain.status(back).token()).isEqualTo("99");
    plain.store(back, 100, 104);
    prefixed.store(prefixed.open(), 105, 109);
    assertThat(token(client(FAST), ORDERS)).isEqualTo("109");
  }

  @Test
  void theOtherClassicTokenDoesNotUndoAMoveBackwards() {
    leftBySnowflakesConnector(CLASSIC, "orders_0", "9");
    leftBySnowflakesConnector(CLASSIC, "sink_orders_0", "99");
    Client client = client(CLASSIC);
    assertThat(token(client, ORDERS)).isEqualTo("99");
    client.snowflake.channels().open(ORDERS, "-1");
    client.store(client.open(), 0, 4);
    assertThat(token(client, ORDERS)).isEqualTo("4");
  }

  @Test
  void aConnectorThatLeftASharedChannelNoLongerFollowsOrFencesIt() {
    for (String connector : List.of("sink", "other")) {
      // Only release 0.1.0 let two connectors register for one channel.
      String registration = ChannelName.plain("orders").ownershipChannel(ORDERS, connector);
      leftBySnowflakesConnector(CLASSIC, registration, "orders");
    }
    try (Client other = new Client(account, "other", CLASSIC)) {
      other.store(other.open(), 0, 4);
      Client prefixed = client(CLASSIC, PREFIX_CHANNELS, "true");
      prefixed.store(prefixed.open(), 5, 9);
      Channel theirs = other.open();
      other.store(theirs, 5, 19);
      assertThat(token(prefixed, ORDERS)).isEqualTo("9");
      other.store(theirs, 20, 24);
    }
  }

  private Client client(String service, String... settings) {
    Client client = new Client(account, "sink", service, settings);
    clients.add(client);
    return client;
  }

  private void leftBySnowflakesConnector(String service, String channel, String token) {
    client(service).snowflake.streaming().open(TABLE, channel, token).close();
  }

  private static String token(Client client, ChannelKey key) {
    return client.open(key).opened().token();
  }

  private static ChannelKey generation(String topic, int generation) {
    return new ChannelKey(TABLE, topic, 0, generation, new ChannelKey.Renamed(topic, true), false);
  }

  private static ChannelKey renamed(String topic, boolean unambiguous) {
    return new ChannelKey(TABLE, topic, 0, 0, new ChannelKey.Renamed("all", unambiguous), false);
  }
}
