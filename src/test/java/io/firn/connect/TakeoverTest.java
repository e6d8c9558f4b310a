package io.firn.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.ConnectLoop;
import io.firn.testing.Log;
import io.firn.testing.OfficialTask;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkTask;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Snowflake's connector 2.5.0 and Firn load one topic in turn with one config. The consumer group
 * is wiped at each change, so that only the channels' tokens say where to go on.
 */
class TakeoverTest {
  /** Not an identifier, so that both must derive the same table and channel names. */
  private static final String TOPIC = "web-orders";

  private static final String TABLE = "WEB_ORDERS_508667010";
  private static final int PARTITIONS = 2;

  private final Account account = Account.create();
  private final Log log = new Log().create(TOPIC, PARTITIONS);
  private final Map<String, String> config = config();
  private final List<String> expected = new ArrayList<>();

  @AfterEach
  void close() {
    account.close();
  }

  @ParameterizedTest(name = "schematization {0}")
  @ValueSource(booleans = {false, true})
  void eachTakesOverFromTheOtherWithNoGapOrRepeat(boolean schematization) {
    config.put("snowflake.enable.schematization", "" + schematization);
    String field = schematization ? "" : "record_content:";

    load(new OfficialTask());
    assertThat(stored(field)).isEqualTo(expected);
    load(new FirnSinkTask());
    assertThat(stored(field)).isEqualTo(expected);
    load(new OfficialTask());
    assertThat(stored(field)).isEqualTo(expected);
  }

  @Test
  void firnTakesOverOnTheHighPerformanceService() {
    load(new OfficialTask());
    config.put("firn.service", "high_performance");
    load(new FirnSinkTask());
    assertThat(stored("record_content:")).isEqualTo(expected);
  }

  @Test
  void afterTheWayBackADateColumnNeedsConnectsOwnDateType() {
    config.put("snowflake.enable.schematization", "true");
    Schema debezium = SchemaBuilder.int32().name("io.debezium.time.Date").build();
    loadDay(new FirnSinkTask(), debezium, 20_000);
    loadDay(new OfficialTask(), debezium, 20_000);
    // This is what Debezium sends with time.precision.mode=connect.
    loadDay(new OfficialTask(), Date.SCHEMA, Date.toLogical(Date.SCHEMA, 20_000));
    assertThat(
            account.query(
                "SELECT born::string AS d FROM " + TABLE + " ORDER BY record_metadata:offset::int"))
        .map(row -> row.get("D"))
        .containsExactly("2024-10-04", "1970-01-01", "2024-10-04");
  }

  private void loadDay(SinkTask task, Schema type, Object day) {
    Schema schema = SchemaBuilder.struct().field("born", type).build();
    log.append(TOPIC, 0, null, null, schema, new Struct(schema).put("born", day), 0L, List.of());
    try (ConnectLoop loop = new ConnectLoop(log, task, config).start()) {
      loop.drain();
    }
  }

  private Map<String, String> config() {
    Map<String, String> settings = account.settings();
    settings.put("name", "orders-sink");
    settings.put("topics", TOPIC);
    settings.put("snowflake.ingestion.method", "SNOWPIPE_STREAMING");
    settings.put("buffer.flush.time", "1");
    settings.put("value.converter", "org.apache.kafka.connect.json.JsonConverter");
    settings.put("value.converter.schemas.enable", "false");
    return settings;
  }

  private void load(SinkTask task) {
    for (int i = 0; i < 300; i++) {
      long id = expected.size();
      int partition = i % PARTITIONS;
      long offset = log.append(TOPIC, partition, "k" + id, Map.of("id", id, "item", "é" + id));
      expected.add("[%d, é%d, k%d, %d, %d]".formatted(id, id, id, partition, offset));
    }
    log.group.clear();
    try (ConnectLoop loop = new ConnectLoop(log, task, config).start()) {
      loop.drain();
    }
  }

  private List<String> stored(String field) {
    return account
        .query(
            """
            SELECT %sid::int AS n, %sitem::string AS what, record_metadata:key::string AS k,
              record_metadata:partition::int AS p, record_metadata:offset::int AS o
            FROM %s ORDER BY n"""
                .formatted(field, field, TABLE))
        .stream()
        .map(row -> row.values().toString())
        .toList();
  }
}
