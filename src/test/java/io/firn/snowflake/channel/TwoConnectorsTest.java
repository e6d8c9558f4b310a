package io.firn.snowflake.channel;

import static io.firn.common.Failure.Kind.FATAL;
import static io.firn.common.Failure.Kind.TRY_LATER;
import static io.firn.snowflake.Client.TABLE;
import static io.firn.snowflake.Client.assertFails;
import static io.firn.snowflake.Client.key;
import static io.firn.snowflake.SnowflakeSettings.PREFIX_CHANNELS;
import static io.firn.snowflake.SnowflakeSettings.TAKEOVER;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.connect.FirnSinkTask;
import io.firn.delivery.Channel;
import io.firn.delivery.ChannelKey;
import io.firn.row.TableName;
import io.firn.snowflake.Client;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.testing.Account;
import io.firn.testing.Await;
import io.firn.testing.ConnectLoop;
import io.firn.testing.Log;
import io.firn.tools.emulator.streaming.Fault;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Two connectors meet on one topic and table. The cases mostly wait, so they run together. */
class TwoConnectorsTest {
  private static final String CLASSIC = "classic";
  private static final String FAST = "high_performance";
  private static final ChannelKey ORDERS = key("orders", 0);

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newCachedThreadPool();

  private interface Scenario {
    void play(Run run) throws Exception;
  }

  @TestFactory
  List<DynamicTest> eachRecordIsStoredOnceOrTheNewcomerIsRefusedWithARemedyThatWorks() {
    Map<String, Scenario> all = new LinkedHashMap<>();
    all.put("each filters half", TwoConnectorsTest::eachFiltersHalf);
    all.put("renamed twice", TwoConnectorsTest::renamedTwice);
    all.put("a copy beside a running connector", TwoConnectorsTest::copied);
    all.put("a successor with other transforms", TwoConnectorsTest::changed);
    all.put("left by release 0.1.0", TwoConnectorsTest::upgraded);
    all.put("renewal", TwoConnectorsTest::renewed);
    List<DynamicTest> tests = new ArrayList<>();
    for (String service : List.of(CLASSIC, FAST)) {
      all.forEach((name, scenario) -> tests.add(start(service, name, scenario)));
    }
    tests.add(start(FAST, "after a classic connector", TwoConnectorsTest::acrossServices));
    tests.add(start(FAST, "both come from version 4", TwoConnectorsTest::bothFromVersionFour));
    return tests;
  }

  private DynamicTest start(String service, String name, Scenario scenario) {
    Future<?> played =
        threads.submit(
            () -> {
              try (Run run = new Run(service)) {
                scenario.play(run);
              }
              return null;
            });
    return DynamicTest.dynamicTest(service + ": " + name, played::get);
  }

  private static void eachFiltersHalf(Run run) {
    try (ConnectLoop even = run.task("even", 200, 0)) {
      even.drain();
      String[] remedy = {};
      if (run.service.equals(CLASSIC)) {
        try (ConnectLoop odd = run.task("odd", 200, 1)) {
          assertThatThrownBy(odd::drain)
              .hasMessageContainingAll("even", "orders:ignore", PREFIX_CHANNELS + "=true");
        }
        assertThat(run.account.count("orders")).isEqualTo(100);
        remedy = new String[] {TAKEOVER, "orders:ignore", PREFIX_CHANNELS, "true"};
      }
      try (ConnectLoop odd = run.task("odd", 200, 1, remedy)) {
        odd.drain();
      }
    }
    run.assertStoredOnce(200);
  }

  private static void renamedTwice(Run run) {
    int records = 0;
    for (String name : List.of("first", "second one", "second one", "first")) {
      try (ConnectLoop loop = run.task(name, records += 50, -1)) {
        loop.drain();
      }
      run.assertStoredOnce(records);
    }
  }

  private static void copied(Run run) {
    Client first = run.client("first");
    Channel channel = first.open();
    first.store(channel, 0, 4);
    assertFails(FATAL, run.client("copy")::open)
        .hasMessageContainingAll("first, which is running", "orders:adopt");
    first.store(channel, 5, 9);
    assertThat(token(first)).isEqualTo("9");

    assertThat(token(run.client("copy", TAKEOVER, "orders:adopt"))).isEqualTo("9");
    assertFails(FATAL, first::open).hasMessageContaining("has taken over");
    assertThat(token(run.client("copy"))).isEqualTo("9");
  }

  private static void changed(Run run) {
    try (Client first = run.client("first")) {
      first.store(first.open(), 0, 4);
    }
    run.awaitStop();
    assertFails(FATAL, run.client("next", "transforms", "mask")::open)
        .hasMessageContainingAll("other transforms", "orders:adopt");
    assertThat(token(run.client("next", "transforms", "mask", TAKEOVER, "orders:adopt")))
        .isEqualTo("4");
  }

  private static void upgraded(Run run) {
    // The names are those that release 0.1.0 gave connector "sink" and topic "orders".
    ChannelName name =
        run.service.equals(CLASSIC)
            ? ChannelName.plain("orders")
            : ChannelName.highPerformance("sink", "orders");
    StreamingService streaming = run.client("sink").snowflake.streaming();
    streaming.open(TABLE, name.of(ORDERS), "99").close();
    streaming.open(TABLE, name.ownershipChannel(ORDERS, "sink"), "orders").close();
    assertFails(FATAL, run.client("next")::open).hasMessageContainingAll("0.1.0", "orders:adopt");
    try (Client next = run.client("next", TAKEOVER, "orders:adopt")) {
      assertThat(token(next)).isEqualTo("99");
    }
    run.awaitStop();

    // Release 0.1.0 let a connector be renamed on the classic service, and kept both registrations.
    for (String connector : List.of("sink", "next")) {
      streaming.open(TABLE, name.ownershipChannel(ORDERS, connector), "orders").close();
    }
    assertThat(token(run.client("sink"))).isEqualTo("99");
  }

  private static void renewed(Run run) {
    Client client = run.client("sink");
    client.open();
    long opens = run.opensOfOwnershipChannel();
    ((PartitionChannels) client.snowflake.channels()).ownership.renew();
    assertThat(run.opensOfOwnershipChannel()).isEqualTo(opens + 1);
    run.client("sink").open();
    assertThat(run.opensOfOwnershipChannel()).isEqualTo(opens + 2);
  }

  private static void acrossServices(Run run) {
    Client classic = run.client("first", SnowflakeSettings.SERVICE, CLASSIC);
    Channel channel = classic.open();
    classic.store(channel, 0, 4);
    assertThat(token(run.client("second", "transforms", "filter"))).isNull();
    classic.store(channel, 5, 9);
    classic.close();
    run.awaitStop();
    assertThat(token(run.client("renamed"))).isEqualTo("9");
  }

  private static void bothFromVersionFour(Run run) {
    StreamingService streaming = run.client("east").snowflake.streaming();
    streaming.open(TABLE, "EAST_orders_0", "7").close();
    streaming.open(TABLE, "WEST_orders_0", "99").close();
    assertThat(token(run.client("east"))).isEqualTo("7");
    assertThat(token(run.client("west"))).isEqualTo("99");
  }

  @Test
  void noChannelOpensWhileTheListingShowsNone() throws Exception {
    try (Account account = Account.isolated();
        Client client = new Client(account, "sink", FAST);
        Client classic = new Client(account, "sink", CLASSIC)) {
      account.execute(Client.CREATE);
      classic.snowflake.streaming().open(TABLE, "orders_0", "99").close();
      account.emulator().inject(Fault.of(Fault.Kind.HIDE_CHANNELS));
      assertFails(TRY_LATER, client::open).hasMessageContaining("SHOW CHANNELS does not list");
      account.emulator().inject(Fault.HEAL);
      assertThat(token(client)).isEqualTo("99");
    }
  }

  @Test
  void aTableStoredInUpperCaseIsFoundUnlessAnotherHasTheExactName() {
    try (Run run = new Run(FAST)) {
      Client client = run.client("sink");
      client.snowflake.streaming().open(TABLE, "C", "1").close();
      ChannelCatalog catalog =
          new ChannelCatalog(client.snowflake.settings(), client.snowflake.catalogSession());
      TableName lower = new TableName(null, "t");
      assertThat(catalog.startingWith(lower, "C")).hasSize(1);
      run.account.execute("CREATE TABLE \"t\" (id NUMBER)");
      assertThat(catalog.startingWith(lower, "C")).isEmpty();
    }
  }

  private static String token(Client client) {
    return client.open().opened().token();
  }

  private static final class Run implements AutoCloseable {
    final Account account = Account.create();
    final String service;
    private final List<Client> clients = new ArrayList<>();

    Run(String service) {
      this.service = service;
      account.execute(Client.CREATE);
    }

    Client client(String connector, String... settings) {
      Client client = new Client(account, connector, service, settings);
      clients.add(client);
      return client;
    }

    /** A task in a new consumer group, which keeps the even (0), the odd (1) or all records. */
    ConnectLoop task(String connector, int records, int half, String... settings) {
      Log log = new Log().create("orders", 2);
      IntStream.range(0, records).forEach(n -> log.append("orders", n % 2, null, Map.of("n", n)));
      Map<String, String> config = account.settings();
      config.put("name", connector);
      config.put("topics", "orders");
      config.put(SnowflakeSettings.SERVICE, service);
      config.put(SnowflakeSettings.CLIENT_LAG, "1");
      for (int i = 0; i < settings.length; i += 2) {
        config.put(settings[i], settings[i + 1]);
      }
      ConnectLoop loop = new ConnectLoop(log, new FirnSinkTask(), config);
      if (half >= 0) {
        config.put("transforms", "half");
        config.put("transforms.half.type", "org.apache.kafka.connect.transforms.Filter");
        config.put("transforms.half.predicate", "even");
        config.put("transforms.half.negate", Boolean.toString(half == 0));
        loop.transform = record -> record.kafkaOffset() % 2 == half ? record : null;
      }
      return loop.start();
    }

    void assertStoredOnce(int records) {
      assertThat(account.query("SELECT record_content:n::NUMBER AS n FROM orders ORDER BY n"))
          .map(row -> ((BigDecimal) row.get("N")).intValue())
          .isEqualTo(IntStream.range(0, records).boxed().toList());
    }

    void awaitStop() {
      Await.until("a stop on record", () -> ownershipChannels().toString().contains("stopped "));
    }

    long opensOfOwnershipChannel() {
      return Long.parseLong(ownershipChannels().get(0).get("client_sequencer").toString());
    }

    private List<Map<String, Object>> ownershipChannels() {
      return account.query("SHOW CHANNELS LIKE 'FIRN_TOPIC%' IN TABLE t");
    }

    @Override
    public void close() {
      clients.forEach(Client::close);
      account.close();
    }
  }
}
