package io.firn.alert.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.Collections;
import java.util.Date;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ExpressionTest {
  private static final Instant AT = Instant.parse("2026-03-01T10:00:00Z");

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '`',
      textBlock =
          """
          value.price == 10.5; true
          value.price >= 8 && value.small == 3; true
          value.ratio == 0.1; true
          value.price * 2 == 21 && 1 + value.price > 11 && value.small / 2.0 == 1.5; true
          value.small * 2 == 6 && value.small / 2 == 1 && value.name + '!' == 'Ann!'; true
          value.small in [1, 3]; true
          double(value.small) == 3 && 10 != double(value.price); true
          value.name != 3 && value.small != 'three' && value.small in ['3', 3]; true
          value.name.matches(r'\\bAnn\\b'); true
          timestamp(value.at) > timestamp('2026-01-01T00:00:00Z'); true
          timestamp - timestamp(value.at) == duration('1m'); true
          timestamp(1772359200) == timestamp(value.at); true
          value.blob == b'hi'; true
          value['name'].lowerAscii().matches('^a.n$'); true
          value.items[0].cost == 5; true
          value.items.exists(i, i.cost == 5); true
          value.items.filter(i, i.cost > 1).size() == 1; true
          value.items.exists(i, !has(i.cost)); true
          'name' in value && !('note' in value); true
          value[key] == 'Ann'; true
          headers['trace-id'] == 'abc' && topic == 't' && partition == 2 && offset == 7; true
          value.note == null && value.absent == null && value.name != null; true
          has(value.name) && !has(value.note) && !has(value.absent.deeper); true
          value.absent > 1 || value.small == 3; true
          (value.absent ? 1 : 2) == 2; true
          value.absent > 1; false
          value.note == 'x'; false
          value.note != 'x'; false
          !(value.absent > 1); false
          value.note.contains('x'); false
          value.name.first.letter == 'A'; false
          value.items[9].cost > 0; false
          value.items.exists(i, i.absent.deeper > 0); false
          value.absent.exists(i, i > 0); false
          value[topic] == 1; false
          value.absent; false
          """)
  void mapsAndStructsGiveTheSameAnswer(String source, boolean expected) {
    Expression expression = new Expression(source);
    assertThat(expression.test(record(asMap()))).as("map").isEqualTo(expected);
    assertThat(expression.test(record(asStruct()))).as("struct").isEqualTo(expected);
  }

  @Test
  void bareValuesAndTombstonesNeedNoField() {
    Expression digit = new Expression("int(value) >= 8");
    assertThat(digit.test(record("9"))).isTrue();
    assertThat(digit.test(record((byte) 7))).isFalse();
    assertThat(digit.test(record(null))).isFalse();
    assertThat(new Expression("value == null").test(record(null))).isTrue();
  }

  @Test
  void aFieldInAMessageKeepsEveryDigit() {
    Map<String, Object> value =
        Map.of("id", new BigDecimal("18446744073709551617"), "sum", new BigDecimal("10.50"));
    Template template =
        Template.parse("{{ value.id }} {{value.sum}} {{ value.sum * 2 }} {{ value.x }} {{ 1/0 }}");
    String text =
        template.render(template.capture(record(value), error -> {}), Map.of(), error -> {});
    assertThat(text).isEqualTo("18446744073709551617 10.50 21 null ?");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      value = {
        "value.name > 3; > does not take these types (value.name is text)",
        "int(value.name) == 1; Ann",
        "string(value.small) != 3; compares text with a number",
        "('3') == value.small; compares text with a number",
        "value.small in ['2', '3']; compares text with a number",
        "value.name; not true or false",
        "(value.name > 3 ? 1 : 2) == 2; value.name is text",
        "int(value.name) != null; Ann"
      })
  void otherErrorsAreReported(String source, String message) {
    assertThatThrownBy(() -> new Expression(source).test(record(asMap())))
        .isInstanceOf(RuleError.class)
        .hasMessageContaining(message);
  }

  @Test
  void loopsAndPatternsAreBounded() {
    SinkRecord list = record(Collections.nCopies(200, 1));
    assertThatThrownBy(() -> new Expression("value.all(a, value.all(b, a == b))").test(list))
        .hasMessageContaining("budget");
    assertThatThrownBy(() -> new Expression("key.matches(value)").test(record("(a{60}){60}")))
        .isInstanceOf(RuleError.class);
    assertThat(new Expression("value.matches('^(a+)+$')").test(record("a".repeat(5000) + "!")))
        .isFalse();
  }

  private static SinkRecord record(Object value) {
    long time = AT.plusSeconds(60).toEpochMilli();
    SinkRecord record =
        new SinkRecord("t", 2, null, "name", null, value, 7, time, TimestampType.CREATE_TIME);
    record.headers().addString("trace-id", "abc");
    return record;
  }

  private static Map<String, Object> asMap() {
    Map<String, Object> map = new HashMap<>();
    map.put("price", 10.5);
    map.put("small", 3L);
    map.put("ratio", 0.1);
    map.put("at", AT.toString());
    map.put("name", "Ann");
    map.put("note", null);
    map.put("blob", new byte[] {'h', 'i'});
    map.put("items", Arrays.asList(Map.of("cost", 5), Map.of(), null));
    return map;
  }

  private static Struct asStruct() {
    Schema item = SchemaBuilder.struct().field("cost", Schema.OPTIONAL_INT32_SCHEMA).build();
    Schema schema =
        SchemaBuilder.struct()
            .field("price", Decimal.schema(2))
            .field("small", Schema.INT16_SCHEMA)
            .field("ratio", Schema.FLOAT32_SCHEMA)
            .field("at", Timestamp.SCHEMA)
            .field("name", Schema.STRING_SCHEMA)
            .field("note", SchemaBuilder.string().optional().defaultValue("x").build())
            .field("blob", Schema.BYTES_SCHEMA)
            .field("items", SchemaBuilder.array(item).build())
            .build();
    return new Struct(schema)
        .put("price", new BigDecimal("10.50"))
        .put("small", (short) 3)
        .put("ratio", 0.1f)
        .put("at", Date.from(AT))
        .put("name", "Ann")
        .put("blob", ByteBuffer.wrap(new byte[] {'h', 'i'}))
        .put("items", List.of(new Struct(item).put("cost", 5), new Struct(item)));
  }
}
