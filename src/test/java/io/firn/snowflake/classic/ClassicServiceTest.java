package io.firn.snowflake.classic;

import static io.firn.common.Failure.Kind.CHANNEL_TAKEN;
import static io.firn.common.Failure.Kind.FATAL;
import static io.firn.common.Failure.Kind.TRY_LATER;
import static io.firn.snowflake.Client.TABLE;
import static io.firn.snowflake.Client.assertFails;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.delivery.Channel;
import io.firn.schema.TableShape;
import io.firn.snowflake.Client;
import io.firn.snowflake.channel.StreamingService;
import io.firn.testing.Account;
import io.firn.testing.Await;
import io.firn.tools.emulator.streaming.Fault;
import io.firn.tools.emulator.streaming.Fault.Call;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The SDK's habits that would lose, round or stall rows if they went unhandled. */
class ClassicServiceTest {
  @AutoClose private static final Account account = Account.isolated();
  @AutoClose private final Client client = new Client(account, "my sink", "classic");

  @BeforeEach
  void reset() throws Exception {
    account.emulator().inject(Fault.HEAL);
    account.execute(Client.CREATE);
  }

  @Test
  void oneRefusedRowKeepsTheWholeBatchAndItsTokenOut() {
    account.execute("CREATE OR REPLACE TABLE t (id NUMBER(2,0))");
    Channel channel = client.open();
    List<Object[]> rows = List.of(new Object[] {1L}, new Object[] {4711L}, new Object[] {2L});
    Map<Integer, String> refused = channel.append(client.shape(), rows, row -> "9" + row);
    assertThat(refused).containsOnlyKeys(1);
    assertThat(refused.get(1)).contains("ID", "range").doesNotContain("4711");
    assertThat(client.flush(channel).token()).isNull();
    client.store(channel, 0, 0);
    assertThat(account.count("t")).isEqualTo(1);
  }

  @Test
  void aShapeThatTheChannelDoesNotKnowIsNeitherRoundedNorBlamedOnTheRow() {
    for (String columns : List.of("id NUMBER(38,1)", "other NUMBER(38,1)")) {
      account.execute(Client.CREATE);
      Channel channel = client.open();
      account.execute("CREATE OR REPLACE TABLE t (" + columns + ")");
      List<Object[]> rows = Collections.singletonList(new Object[] {new BigDecimal("2.5")});
      assertFails(TRY_LATER, () -> channel.append(client.shape(), rows, row -> "0"))
          .hasMessageContaining("columns have changed");
    }
  }

  @Test
  void aNotNullColumnThatTheShapeLacksIsNotBlamedOnTheRow() {
    TableShape stale = client.shape();
    account.execute("CREATE OR REPLACE TABLE t (id NUMBER, must DATE NOT NULL)");
    List<Object[]> rows = Collections.singletonList(new Object[] {1L});
    assertFails(TRY_LATER, () -> client.open().append(stale, rows, row -> "0"));
  }

  @Test
  void aDroppedRegistrationFailsTheChannelThatTheSdkLeavesValid() throws Exception {
    Channel channel = client.open();
    account.emulator().inject(Fault.http(400).on(Call.APPEND).times(1));
    client.append(channel, 0, 4);
    Channel.Status status = client.flush(channel);
    assertThat(status.token()).isNull();
    assertThat(status.failure().kind()).isEqualTo(TRY_LATER);
  }

  @Test
  void aRegistrationRepeatedAfterALostAnswerStoresItsRowsOnce() throws Exception {
    Channel channel = client.open();
    account.emulator().inject(Fault.of(Fault.Kind.LOSE_ANSWER).on(Call.APPEND).times(1));
    client.append(channel, 0, 4);
    client.flush(channel);
    assertThat(client.awaitFailure(channel).kind()).isEqualTo(TRY_LATER);
    assertThat(client.open().opened().token()).isEqualTo("4");
    assertThat(account.count("t")).isEqualTo(5);
  }

  @Test
  void flushAndCloseReturnWhileSnowflakeHangs() throws Exception {
    Channel channel = client.open();
    client.append(channel, 0, 4);
    account.emulator().inject(Fault.of(Fault.Kind.HANG));
    client.snowflake.channels().flush(Duration.ofMillis(200));
    channel.close();
    client.close();
    account.emulator().inject(Fault.HEAL);
    assertFails(TRY_LATER, client::open);
  }

  @Test
  void aConnectorsTasksShareOneClientUntilTheLastHasStopped() {
    Client second = new Client(account, "my sink", "classic");
    SnowflakeStreamingIngestClient sdk = open(client, "A").client();
    assertThat(sdk.getName()).isEqualTo("FIRN_my sink");
    assertThat(open(second, "B").client()).isSameAs(sdk);
    try (Client changed =
            new Client(account, "my sink", "classic", "snowflake.streaming.max.client.lag", "9");
        Client other = new Client(account, "other", "classic")) {
      assertThat(open(changed, "C").client()).isNotSameAs(sdk);
      assertThat(open(other, "D").client()).isNotSameAs(sdk);
    }
    client.close();
    client.close();
    assertThat(open(second, "B").client()).isSameAs(sdk);
    second.close();
    Await.until("the client to close", sdk::isClosed);
  }

  @Test
  void anotherTaskOfTheSameClientTakesAChannelWithItsBufferedRows() {
    Channel old = client.open();
    client.append(old, 0, 4);
    try (Client next = new Client(account, "my sink", "classic")) {
      next.store(next.open(), 0, 1);
    }
    assertThat(client.status(old).failure().kind()).isEqualTo(CHANNEL_TAKEN);
    assertThat(account.count("t")).isEqualTo(2);
  }

  @Test
  void aClientThatTheSdkHasClosedIsBuiltAgain() throws Exception {
    Channel channel = client.open();
    open(client, "A").client().close();
    assertThat(client.status(channel).failure().kind()).isEqualTo(TRY_LATER);
    client.store(client.open(), 0, 4);
  }

  @Test
  void whatOnlyAPersonCanCureIsFatal() {
    String overrides = "snowflake.streaming.client.provider.override.map";
    try (Client wrong = new Client(account, "s", "classic", overrides, "blob_format_version:9")) {
      assertFails(FATAL, wrong::open).hasMessageContaining(overrides);
    }
    account.execute("CREATE OR REPLACE TABLE t (id NUMBER DEFAULT 1)");
    assertFails(FATAL, client::open)
        .isInstanceOf(StreamingService.Unsupported.class)
        .hasMessageContainingAll("default", "high_performance");
  }

  @Test
  void aClosedChannelDoesNotStayInTheClient() {
    ClassicChannel channel = open(client, "A");
    channel.close();
    Await.until("the SDK's channel to close", channel.sdk()::isClosed);
    client.store(client.open(), 0, 4);
  }

  private static ClassicChannel open(Client client, String name) {
    return (ClassicChannel) client.snowflake.streaming().open(TABLE, name, null);
  }
}
