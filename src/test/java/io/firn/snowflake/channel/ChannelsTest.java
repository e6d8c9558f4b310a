package io.firn.snowflake.channel;

import static io.firn.common.Failure.Kind.CHANNEL_TAKEN;
import static io.firn.common.Failure.Kind.TRY_LATER;
import static io.firn.snowflake.Client.assertFails;
import static io.firn.snowflake.Client.key;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.firn.delivery.Channel;
import io.firn.delivery.ChannelKey;
import io.firn.row.JsonRenderer;
import io.firn.row.TableName;
import io.firn.schema.TableShape;
import io.firn.snowflake.Client;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.testing.Account;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("behaviour")
@ParameterizedClass
@ValueSource(strings = {"classic", "high_performance"})
class ChannelsTest {
  @Parameter String service;
  @AutoClose private final Account account = Account.create();
  @AutoClose private Client client;

  @BeforeEach
  void connect() {
    account.execute(Client.CREATE);
    client = new Client(account, "sink", service);
  }

  @Test
  void aReopenedChannelResumesFromItsToken() {
    Channel first = client.open();
    assertThat(first.opened().token()).isNull();
    client.store(first, 0, 9);
    first.close();
    assertFails(TRY_LATER, () -> client.append(first, 10, 19));

    Channel second = client.open();
    assertThat(second.opened().token()).isEqualTo("9");
    client.store(second, 10, 14);
    assertThat(account.count("t")).isEqualTo(15);
  }

  @Test
  void tokensAreOpaqueAndCanBeOverwritten() {
    String token = "7:a+b/c=&d 1";
    Channel channel = client.open();
    channel.append(client.shape(), Collections.singletonList(new Object[] {7L}), row -> token);
    assertThat(client.flush(channel).token()).isEqualTo(token);
    assertThat(client.snowflake.channels().open(key("orders", 0), "-1").opened().token())
        .isEqualTo("-1");
    assertThat(client.open().opened().token()).isEqualTo("-1");
  }

  @Test
  void statusComesInOrderAndNeverPassesOffAnotherWritersProgress() {
    Channel stolen = client.open(key("orders", 0));
    Channel kept = client.open(key("orders", 1));
    client.store(stolen, 0, 4);
    client.store(kept, 0, 2);
    try (Client thief = new Client(account, "sink", service, SnowflakeSettings.CLIENT_LAG, "599")) {
      thief.store(thief.open(key("orders", 0)), 5, 8);
    }
    List<Channel.Status> statuses = client.snowflake.channels().status(List.of(kept, stolen));
    assertThat(statuses).extracting(Channel.Status::token).containsExactly("2", "4");
    assertThat(statuses.get(0).failure()).isNull();
    assertThat(statuses.get(1).failure()).isNotNull();
  }

  @Test
  void aFencedWriterStoresNothingAndLearnsWhy() {
    Channel zombie = client.open();
    try (Client owner = new Client(account, "sink", service, SnowflakeSettings.CLIENT_LAG, "599")) {
      owner.open();
    }
    client.append(zombie, 0, 4);
    assertThat(client.flush(zombie).failure().kind()).isEqualTo(CHANNEL_TAKEN);
    assertThat(account.count("t")).isZero();
  }

  @Test
  void aReplacedOrDroppedTableIsNotFatal() {
    Channel channel = client.open();
    client.store(channel, 0, 4);
    account.execute(Client.CREATE);
    assertThat(client.awaitFailure(channel).kind()).isEqualTo(TRY_LATER);
    assertThat(client.open().opened().token()).isNull();
    account.execute("DROP TABLE t");
    assertFails(TRY_LATER, client::open).hasMessageContaining("dropped");
  }

  @Test
  void namesThatNeedQuotesOrEscapesWork() {
    TableName table = new TableName(null, "my-topic.v1");
    account.execute("CREATE TABLE " + table.sql() + " (\"id\" NUMBER, id NUMBER, \"a\"\"b\" DATE)");
    Channel channel =
        client.open(
            new ChannelKey(
                table, "my-topic.v1", 0, 3, new ChannelKey.Renamed("my-topic.v1", true), false));
    TableShape shape = client.snowflake.tables().describe(table).orElseThrow();
    Object[] row = {1L, null, LocalDate.EPOCH};
    assertThat(channel.append(shape, Collections.singletonList(row), i -> "0")).isEmpty();
    assertThat(client.flush(channel).token()).isEqualTo("0");
    assertThat(account.query("SELECT * FROM " + table.sql()).get(0).values())
        .containsExactly(BigDecimal.ONE, null, "1970-01-01");
  }

  @Test
  void everyKindOfValueReadsBackAsItWasSent() {
    account.execute(
        """
        CREATE OR REPLACE TABLE t (n NUMBER(38,10), f FLOAT, s VARCHAR, b BINARY, y BOOLEAN, d DATE,
          tm TIME(9), ntz TIMESTAMP_NTZ(9), ltz TIMESTAMP_LTZ(9), tz TIMESTAMP_TZ(9))""");
    store(
        new Object[] {
          new BigDecimal("1E-10"),
          Double.NEGATIVE_INFINITY,
          "",
          new byte[] {0, -1, 16},
          false,
          LocalDate.of(1, 1, 1),
          LocalTime.NOON,
          LocalDateTime.parse("1970-01-01T00:00:01"),
          OffsetDateTime.parse("1969-12-31T23:59:59.999Z"),
          OffsetDateTime.parse("9999-12-31T23:59:59.123456789+05:30")
        });
    assertThat(
            account.count(
                """
                t WHERE n = 0.0000000001 AND f = '-inf'::FLOAT AND s = '' AND b = '00FF10'::BINARY
                  AND NOT y AND d = '0001-01-01'::DATE AND tm = '12:00:00'::TIME
                  AND ntz = '1970-01-01 00:00:01'::TIMESTAMP_NTZ
                  AND ltz = '1969-12-31 23:59:59.999 +00:00'::TIMESTAMP_LTZ"""))
        .isEqualTo(1);
    assertThat(account.query("SELECT tz FROM t").get(0))
        .containsEntry("TZ", "9999-12-31T23:59:59.123456789+05:30");
  }

  @Test
  void textInAVariantStaysTextAndNumbersKeepTheirDigits() {
    account.execute("CREATE OR REPLACE TABLE t (id NUMBER, v VARIANT)");
    BigDecimal small = new BigDecimal("1.2345678901234567890123E-7");
    List<String> texts = List.of("", "42", "{\"a\":1}", "null", "plain \"text\" \\ \n é 😀");
    for (int i = 0; i < texts.size(); i++) {
      store(new Object[] {(long) i, texts.get(i)});
    }
    store(
        new Object[] {
          9L,
          Map.of(
              "a",
              Arrays.asList(
                  null,
                  JsonRenderer.toJson(null, small),
                  new BigInteger("18446744073709551617"),
                  ""))
        });
    List<JsonNode> stored =
        account.query("SELECT v FROM t ORDER BY id").stream()
            .map(row -> (JsonNode) row.get("V"))
            .toList();
    assertThat(stored.subList(0, texts.size())).map(JsonNode::textValue).isEqualTo(texts);
    JsonNode list = stored.get(texts.size()).get("a");
    assertThat(list.get(0).isNull()).isTrue();
    assertThat(list.get(1).decimalValue()).isEqualTo(small);
    assertThat(list.get(2).asText()).isEqualTo("18446744073709551617");
    assertThat(list.get(3).textValue()).isEmpty();
  }

  private void store(Object[] row) {
    Channel channel = client.open();
    String token = channel.opened().token() + "+";
    assertThat(channel.append(client.shape(), Collections.singletonList(row), i -> token))
        .isEmpty();
    assertThat(client.flush(channel)).isEqualTo(new Channel.Status(token, 0, "", null));
  }
}
