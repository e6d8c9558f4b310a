package io.firn.schema;

import static io.firn.schema.Pipeline.expected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.connect.FirnSinkTask;
import io.firn.testing.Await;
import io.firn.testing.ConnectLoop;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.HoistField;
import org.apache.kafka.connect.transforms.InsertField;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("behaviour")
@ParameterizedClass
@ValueSource(strings = {"classic", "high_performance"})
class EvolutionTest {
  @Parameter String service;

  @Test
  void aDeclaredTableGainsWidensAndRelaxesColumns() {
    try (Pipeline pipeline = new Pipeline(service, "firn.flatten.depth=1")) {
      pipeline.account.execute(
          "CREATE TABLE orders (code VARCHAR(2), qty NUMBER(2,0) NOT NULL, price NUMBER(4,2))"
              + " ENABLE_SCHEMA_EVOLUTION = TRUE");

      pipeline
          .json(
              "orders",
              "{'code':'DE','qty':'12','price':1.005}",
              "{'code':'DEU','qty':1000,'address':{'city':'Köln'}}")
          .load();
      pipeline.json("orders", "{'qty':10.5,'address':{'city':7}}").load();

      assertThat(pipeline.data("orders"))
          .isEqualTo(
              expected(
                  """
                  [{'CODE':'DE','QTY':12,'PRICE':1.01},
                   {'CODE':'DEU','QTY':1000,'ADDRESS_CITY':'Köln'},
                   {'RECORD_RESCUED':{'qty':10.5,'address':{'city':7}}}]"""));
    }
  }

  @Test
  void tasksThatWantDifferentTypesForAColumnAgreeAndLoseNothing() {
    try (Pipeline pipeline = new Pipeline(service);
        ConnectLoop first = pipeline.loop(new FirnSinkTask());
        ConnectLoop second = pipeline.loop(new FirnSinkTask())) {
      pipeline.log.append("race", 0, null, Map.of("p", 1L, "a", true));
      pipeline.log.append("race", 1, null, Map.of("p", "one", "b", true));
      first.start(List.of(new TopicPartition("race", 0)));
      second.start(List.of(new TopicPartition("race", 1)));

      Await.until(
          "both rows",
          () -> {
            for (ConnectLoop loop : List.of(first, second)) {
              loop.step();
              loop.commit();
            }
            return pipeline.log.noLag();
          });

      assertThat(pipeline.data("race"))
          .isIn(
              expected("[{'A':true,'P':1},{'B':true,'RECORD_RESCUED':{'p':'one'}}]"),
              expected("[{'A':true,'RECORD_RESCUED':{'p':1}},{'B':true,'P':'one'}]"));
    }
  }

  @Test
  void aTableWithEvolutionOffIsNeverAlteredAndWhatDoesNotFitIsReported() {
    try (Pipeline pipeline = new Pipeline(service)) {
      pipeline.account.execute("CREATE TABLE fixed (id NUMBER NOT NULL, at TIMESTAMP_TZ)");
      pipeline.json(
          "fixed", "{'id':1,'extra':1}", "{'id':'2','at':'2024-01-02T03:04:05+01:00'}", "{}");

      assertThatThrownBy(pipeline::load)
          .hasMessageContainingAll("'extra'", "SET ENABLE_SCHEMA_EVOLUTION = TRUE");
      pipeline.config.put("errors.tolerance", "all");
      pipeline.config.put("errors.deadletterqueue.topic.name", "dead");

      assertThat(pipeline.load()).hasSize(2).last().asString().contains("NOT NULL");
      assertThat(pipeline.types("fixed")).containsOnlyKeys("ID", "AT");
      assertThat(pipeline.query("SELECT * FROM fixed"))
          .isEqualTo(expected("[{'ID':2,'AT':'2024-01-02T03:04:05+01:00'}]"));
    }
  }

  @Test
  void plainDigitsFillTheUsersOwnEventsTable() {
    try (Pipeline pipeline =
        new Pipeline(
            service,
            "snowflake.topic2table.map=streaming-demo:events",
            "firn.metadata.columns=timestamp:timestamp",
            "value.converter=org.apache.kafka.connect.storage.StringConverter")) {
      pipeline.account.execute("CREATE TABLE events (timestamp timestamp, value numeric)");
      pipeline.append("streaming-demo", Schema.OPTIONAL_STRING_SCHEMA, "0");
      pipeline.append("streaming-demo", Schema.OPTIONAL_STRING_SCHEMA, "9");

      pipeline.load();

      assertThat(pipeline.query("SELECT * FROM events ORDER BY value"))
          .isEqualTo(
              expected(
                  """
                  [{'TIMESTAMP':'2023-11-14T22:13:20','VALUE':0},
                   {'TIMESTAMP':'2023-11-14T22:13:20','VALUE':9}]"""));
    }
  }

  @Test
  void aHoistedMessageIsOneVariantBesideTypedMetadataColumns() {
    try (Pipeline pipeline =
            new Pipeline(
                service,
                "snowflake.topic2table.map=db\\.(.*):t_$1",
                "firn.metadata.columns=key:id");
        HoistField<SinkRecord> hoist = new HoistField.Value<>();
        InsertField<SinkRecord> insert = new InsertField.Value<>()) {
      hoist.configure(Map.of("field", "message"));
      insert.configure(Map.of("offset.field", "pos", "topic.field", "source"));
      pipeline.transform = record -> insert.apply(hoist.apply(record));
      pipeline.log.append("db.raw", 0, Map.of("tenant", 1L), Map.of("a", 1L));
      pipeline.json("db.raw", "'42'", "[1]");

      pipeline.load();

      assertThat(pipeline.types("t_raw"))
          .containsEntry("MESSAGE", "VARIANT")
          .containsEntry("POS", "NUMBER(38,0)");
      assertThat(pipeline.data("t_raw"))
          .isEqualTo(
              expected(
                  """
                  [{'MESSAGE':{'a':1},'POS':0,'SOURCE':'db.raw','ID':{'tenant':1}},
                   {'MESSAGE':'42','POS':1,'SOURCE':'db.raw'},
                   {'MESSAGE':[1],'POS':2,'SOURCE':'db.raw'}]"""));
    }
  }
}
