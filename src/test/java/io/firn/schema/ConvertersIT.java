package io.firn.schema;

import static io.firn.schema.Pipeline.expected;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.row.Rows;
import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker;
import io.firn.testing.OfficialTask;
import io.firn.testing.SchemaRegistry;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.generic.GenericRecordBuilder;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Confluent's AvroConverter and Connect's JsonConverter, in a real worker in an odd time zone. */
class ConvertersIT {
  private static final Schema EVERYTHING =
      new Schema.Parser()
          .parse(
              """
              {"type": "record", "name": "Order", "fields": [
                {"name": "note", "type": ["string", "null"], "default": "none", "doc": "It's free text"},
                {"name": "either", "type": ["null", "int", "string"]},
                {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["NEW", "PAID"]}},
                {"name": "hash", "type": {"type": "fixed", "name": "Hash", "size": 3}},
                {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 19, "scale": 2}},
                {"name": "day", "type": {"type": "int", "logicalType": "date"}},
                {"name": "noon", "type": {"type": "int", "logicalType": "time-millis"}},
                {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
                {"name": "micros", "type": {"type": "long", "logicalType": "timestamp-micros"}},
                {"name": "counts", "type": {"type": "map", "values": {"type": "array", "items": "long"}}},
                {"name": "address", "type": {"type": "record", "name": "Address", "fields": [
                  {"name": "city", "type": "string"}]}}]}""");

  private static final String FIRST_USERS = "kafka_user_data WHERE age < 99";

  private static Cluster cluster;
  private static ConnectWorker worker;
  private static SchemaRegistry registry;

  @BeforeAll
  static void start() throws Exception {
    registry = new SchemaRegistry();
    cluster = Cluster.shared();
    // The official connector's jar is where the converter is to be had.
    worker =
        cluster
            .newWorker()
            .plugin(OfficialTask.JAR)
            .javaOption("-Duser.timezone=America/New_York")
            .start();
  }

  @AfterAll
  static void stop() {
    registry.close();
    worker.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "high_performance"})
  void everyAvroTypeGetsItsColumn(String service) throws Exception {
    String topic = cluster.createTopic(Cluster.unique("avro"), 1);
    send(
        topic,
        new GenericRecordBuilder(EVERYTHING)
            .set("note", null)
            .set("either", 7)
            .set("state", new GenericData.EnumSymbol(typeOf("state"), "PAID"))
            .set("hash", new GenericData.Fixed(typeOf("hash"), new byte[] {0, -1, 16}))
            .set("price", ByteBuffer.wrap(new byte[] {4, -46}))
            .set("day", 19_787)
            .set("noon", 43_200_000)
            .set("at", 1000L)
            .set("micros", 1709633472123456L)
            .set("counts", Map.of("a", List.of(1L)))
            .set("address", new GenericRecordBuilder(typeOf("address")).set("city", "Köln").build())
            .build());

    try (Pipeline pipeline = new Pipeline(service)) {
      Map<String, String> config = Cluster.config(pipeline.account, topic, topic);
      config.putAll(registry.converterSettings());
      config.putAll(
          Rows.map(
              "firn.service=" + service,
              "firn.flatten.depth=1",
              "snowflake.enable.schematization=true"));
      try (var connector = worker.run(config)) {
        connector.awaitRows(pipeline.account, topic, 1);
      }

      assertThat(pipeline.types(topic))
          .containsEntry("PRICE", "NUMBER(19,2)")
          .containsKeys("NOTE", "EITHER_STRING");
      assertThat(pipeline.data(topic))
          .isEqualTo(
              expected(
                  """
                  [{'EITHER_INT':7,'STATE':'PAID','HASH':'00FF10','PRICE':12.34,'DAY':'2024-03-05',
                    'NOON':'12:00:00','AT':'1970-01-01T00:00:01','MICROS':1709633472123456,
                    'COUNTS':{'a':[1]},'ADDRESS_CITY':'Köln'}]"""));
    }
  }

  @Test
  void anOfficialAvroConfigRunsAsWrittenAndTheTableFollowsItsSchema() throws Exception {
    List<String> texts =
        List.of(
            "username", "phone", "housenum", "street", "city", "state_province", "country", "zip");
    cluster.createTopic("user", 1);
    try (Pipeline pipeline = new Pipeline("classic")) {
      Map<String, String> config = official(pipeline.account, "user");
      config.putAll(registry.converterSettings());
      config.putAll(
          Rows.map(
              "snowflake.topic2table.map=user:kafka_user_data",
              "snowflake.enable.schematization=TRUE",
              "buffer.count.records=10000",
              "buffer.size.bytes=5000000",
              "buffer.flush.time=60"));

      try (var connector = worker.run(config)) {
        send("user", user(texts).set("age", 41).set("city", "Oslo").build());
        connector.await("the columns", 10, () -> pipeline.types("kafka_user_data").size());
        send("user", user(texts, "email", "notes").set("email", "a@example.com").build());
        connector.await("two more", 12, () -> pipeline.types("kafka_user_data").size());
        // Rows are flushed before an ALTER, which spares the test the 60 s of buffer.flush.time.
        send("user", user(texts, "last").set("age", 99).build());
        connector.await("the rows", 2L, () -> pipeline.account.count(FIRST_USERS));
      }

      assertThat(
              pipeline.query(
                  "SELECT age, city, email, notes FROM " + FIRST_USERS + " ORDER BY age"))
          .isEqualTo(
              expected(
                  """
                  [{'AGE':-1,'CITY':'NONE','EMAIL':'a@example.com','NOTES':'NONE'},
                   {'AGE':41,'CITY':'Oslo'}]"""));
    }
  }

  @Test
  void anOfficialJsonConfigWithMoreTasksThanPartitionsRunsAsWritten() throws Exception {
    String topic = cluster.createTopic(Cluster.unique("vehicles"), 3);
    for (int partition = 0; partition < 3; partition++) {
      cluster.send(topic, partition, null, "{\"vin\":\"V" + partition + "\",\"speed\":88.5}");
    }
    cluster.flush();
    byte[] pkcs1 =
        PrivateKeyInfo.getInstance(Account.KEYS.getPrivate().getEncoded())
            .getPrivateKey()
            .getOctets();
    try (Pipeline pipeline = new Pipeline("classic")) {
      Map<String, String> config = official(pipeline.account, topic);
      for (String name : List.of("database", "schema", "role")) {
        config.compute("snowflake." + name + ".name", (key, was) -> was.toLowerCase(Locale.ROOT));
      }
      config.putAll(
          Rows.map(
              "snowflake.private.key=" + Base64.getEncoder().encodeToString(pkcs1),
              "tasks.max=16",
              "buffer.count.records=1000",
              "buffer.flush.time=2",
              "buffer.size.bytes=2000000",
              "value.converter=org.apache.kafka.connect.json.JsonConverter",
              "value.converter.schemas.enable=false"));

      try (var connector = worker.run(config)) {
        connector.awaitRunning(16);
        connector.awaitRows(pipeline.account, topic, 3);
        assertThat(worker.api().call("GET", "/connectors", null).text()).contains(topic);
      }

      assertThat(pipeline.data(topic))
          .hasSize(3)
          .last()
          .isEqualTo(expected("{'RECORD_CONTENT':{'vin':'V2','speed':88.5}}"));
    }
  }

  /** What every streaming config of the official connector has, with only the class changed. */
  private static Map<String, String> official(Account account, String topic) {
    Map<String, String> config = account.settings();
    config.putAll(
        Rows.map(
            "name=" + topic,
            "topics=" + topic,
            "connector.class=io.firn.connect.FirnSinkConnector",
            "snowflake.ingestion.method=SNOWPIPE_STREAMING",
            "key.converter=org.apache.kafka.connect.storage.StringConverter"));
    return config;
  }

  private static GenericRecordBuilder user(List<String> texts, String... more) {
    var fields = SchemaBuilder.record("my.example.userInfo").fields();
    fields.name("age").type().intType().intDefault(-1);
    for (List<String> names : List.of(texts, List.of(more))) {
      names.forEach(name -> fields.name(name).type().stringType().stringDefault("NONE"));
    }
    return new GenericRecordBuilder(fields.endRecord());
  }

  private static Schema typeOf(String field) {
    return EVERYTHING.getField(field).schema();
  }

  private static void send(String topic, GenericRecord record) throws IOException {
    cluster.send(new ProducerRecord<>(topic, "key".getBytes(UTF_8), registry.serialize(record)));
    cluster.flush();
  }
}
