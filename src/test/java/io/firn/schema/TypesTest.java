package io.firn.schema;

import static io.firn.schema.Pipeline.expected;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.row.JsonRenderer;
import java.time.OffsetDateTime;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TimeZone;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.header.ConnectHeaders;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

@Tag("behaviour")
class TypesTest {
  @ParameterizedTest
  @CsvSource({
    "classic, Pacific/Chatham, ar-EG-u-nu-arab",
    "high_performance, America/St_Johns, th-TH-u-ca-buddhist-nu-thai"
  })
  void everyTypeReadsBackEqualAsFieldKeyAndHeader(String service, String zone, String locale) {
    List<Sample> samples = Sample.all();
    SchemaBuilder builder = SchemaBuilder.struct();
    for (int i = 0; i < samples.size(); i++) {
      builder.field("i" + i, samples.get(i).schema());
    }
    Schema schema = builder.build();
    Struct value = new Struct(schema);
    ConnectHeaders headers = new ConnectHeaders();
    Map<String, Object> nested = new HashMap<>();
    for (int i = 0; i < samples.size(); i++) {
      Sample sample = samples.get(i);
      value.put("i" + i, sample.value());
      headers.add("i" + i, sample.value(), sample.schema());
      nested.put("i" + i, sample.nested());
    }

    try (Pipeline pipeline = new Pipeline(service)) {
      pipeline.log.append("db.typed", 0, schema, value, schema, value, 5L, headers);
      ConnectHeaders repeated = new ConnectHeaders();
      repeated.addInt("hop", 1).addString("hop", "two");
      pipeline.log.append("db.typed", 0, schema, value, schema, null, null, repeated);
      pipeline.transform =
          r ->
              r.newRecord(
                  "typed", 0, r.keySchema(), r.key(), r.valueSchema(), r.value(), r.timestamp());
      inWorkerAt(zone, locale, pipeline::load);

      Map<String, String> types = pipeline.types("typed");
      List<Map<String, Object>> rows = pipeline.rows("typed");
      for (int i = 0; i < samples.size(); i++) {
        Sample sample = samples.get(i);
        assertThat(types.get("I" + i)).as("%s", sample).isEqualTo(sample.column());
        assertThat(rows.get(0).get("I" + i)).as("%s", sample).isEqualTo(sample.stored());
      }
      assertThat(rows.get(0).get("RECORD_METADATA"))
          .isEqualTo(metadata("'offset':0,'CreateTime':5", nested, nested));
      assertThat(rows.get(1))
          .as("the tombstone")
          .isEqualTo(
              Map.of(
                  "RECORD_METADATA",
                  metadata("'offset':1", nested, expected("{'hop':[1,'two']}"))));
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "high_performance"})
  void valuesAtTheLimitsOfDeclaredColumnsAreStored(String service) {
    try (Pipeline pipeline = new Pipeline(service)) {
      pipeline.account.execute(
          """
          CREATE TABLE edges (record_metadata VARIANT, n NUMBER(2,2), s VARCHAR(2), b BINARY(1),
            t TIME(0), tz TIMESTAMP_TZ(3), ltz TIMESTAMP_LTZ, o OBJECT, a ARRAY, v VARIANT)""");
      String deepest =
          "[".repeat(JsonRenderer.MAX_DEPTH - 1) + "]".repeat(JsonRenderer.MAX_DEPTH - 1);
      pipeline.json(
          "edges",
          "{'n':-0.994,'s':'😀😀','b':'','t':'23:59:59.9','tz':'0001-01-01T00:00-14:00','o':{},'v':''}",
          "{'n':'1e-9','tz':'9999-12-31T23:59:59.9999+14:00','a':'[]','v':" + deepest + "}",
          "{'ltz':'2024-11-03T08:30'}");
      String longest = "x".repeat(RowBuilder.MAX_ROW_BYTES - 200);
      pipeline.append("edges", null, Map.of("v", longest));

      pipeline.load();

      List<Map<String, Object>> rows = pipeline.data("edges");
      assertThat(rows.subList(0, 2))
          .isEqualTo(
              List.of(
                  expected(
                      "{'N':-0.99,'S':'😀😀','B':'','T':'23:59:59','TZ':'0001-01-01T00:00:00-14:00','O':{},'V':''}"),
                  expected(
                      "{'N':0,'TZ':'9999-12-31T23:59:59.999+14:00','A':[],'V':" + deepest + "}")));
      assertThat(OffsetDateTime.parse((String) rows.get(2).get("LTZ")))
          .isEqualTo("2024-11-03T08:30Z");
      assertThat(longest.equals(rows.get(3).get("V"))).as("the longest row").isTrue();
    }
  }

  /** The classic service takes no table whose columns have defaults. */
  @Test
  void anAbsentFieldGetsItsColumnsDefaultAndANullStaysNull() {
    try (Pipeline pipeline = new Pipeline("high_performance")) {
      pipeline.account.execute("CREATE TABLE notes (id NUMBER, note VARCHAR DEFAULT 'none')");

      pipeline.json("notes", "{'id':1}", "{'id':2,'note':null}").load();

      assertThat(pipeline.query("SELECT * FROM notes ORDER BY id"))
          .isEqualTo(expected("[{'ID':1,'NOTE':'none'},{'ID':2}]"));
    }
  }

  private static Map<Object, Object> metadata(String more, Object key, Object headers) {
    Map<Object, Object> metadata =
        new HashMap<>((Map<?, ?>) expected("{'topic':'typed','partition':0," + more + "}"));
    metadata.put("key", key);
    metadata.put("headers", headers);
    return metadata;
  }

  private static void inWorkerAt(String zone, String locale, Runnable work) {
    TimeZone usualZone = TimeZone.getDefault();
    Locale usualLocale = Locale.getDefault();
    TimeZone.setDefault(TimeZone.getTimeZone(zone));
    Locale.setDefault(Locale.forLanguageTag(locale));
    try {
      work.run();
    } finally {
      TimeZone.setDefault(usualZone);
      Locale.setDefault(usualLocale);
    }
  }
}
