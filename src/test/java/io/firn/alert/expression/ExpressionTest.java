package io.firn.alert.expression;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.cel.common.types.CelKind;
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
          value.small * 2 == 6 && value.small / 2 == 1.5 && value.name + '!' == 'Ann!'; true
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
          value.note != 'x'; true
          !(value.absent > 1); true
          !(value.absent in ['a']) && !('a' in value.absent) && !value.absent; true
          !value.note.contains('x') && !value.note.lowerAscii().matches('x'); true
          !(value.absent + 1 > 1 || value.small == 4) && !(value.absent > 1 && true); true
          !value.absent.exists(i, i > 0) && !value.absent.all(i, i > 0); true
          !value.items.all(i, i.cost == 5) && value.items.all(i, i.cost != 4); true
          value.items.exists_one(i, i.cost == 5) && !value.absent.exists_one(i, true); true
          value.items.map(i, i.cost > 1)[1] == false; true
          (value.absent > 1) == false && string(value.absent == 1) == 'false'; true
          value.absent != value.note && !(value.absent == value.note); true
          !!(value.absent > 1); false
          !(value.absent != 1); false
          95 / 100 > 0.9 && 7 / 2 == 3.5 && -7 / 2 == -3.5 && 7u / 2u == 3.5; true
          int(7 / 2) == 3 && int(-7 / 2) == -3 && (8 / 2) % 3 == 1; true
          string(9007199254740993 / 1) == '9007199254740993' && 1.0 / 0 > 1e300; true
          timestamp(1772359200500 / 1000) - timestamp(value.at) == duration('500ms'); true
          value.items[0u].cost == 5 && value.items[0.0].cost == 5 && [1, 2][uint(1)] == 2; true
          has(headers['trace-id']) && !has(value['c-uri']) && has(value.items[0]); true
          has(value[key]) && !has(value.items[2]) && !has(value.items[9]); true
          value.name.capture('A(.)') == 'n' && value.name.capture('n+') == 'nn'; true
          value.name.capture('(A)(?P<rest>.*)', 'rest') == value.name.capture('(A)(n+)', 2); true
          has(value.name.capture('(x)')) || has(value.name.capture('A(x)?')); false
          value.note.capture('(.)') != 'x'; true
          '10.1.2.3'.inRange('10.0.0.0/8') && '::ffff:10.1.2.3'.inRange('10.0.0.0/8'); true
          '2001:DB8::1%eth9'.inRange('10.0.0.0/8', '2001:db8::/32'); true
          '10.0.0.5'.inRange(['10.0.0.1-10.0.0.5']) && '::1'.isIp(); true
          '::1'.inRange('0.0.0.0/0') || '11.0.0.0'.inRange('10.9.9.9/8'); false
          '010.0.0.1'.isIp() || '1.2.3'.isIp() || '1.2.3.256'.isIp() || '1.2.3.4.'.isIp(); false
          !value.name.inRange('0.0.0.0/0') && !value.absent.inRange('0.0.0.0/0'); true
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
        Template.parse(
            "{{ value.id }} {{value.sum}} {{ value.sum * 2 }} {{ value.x }} {{ 1/0 }}",
            Definitions.NONE);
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
        "!value.name; ! takes true or false, and this is text",
        "!(value.name > 3); value.name is text",
        "value.name / 2 > 1; / does not take these types (value.name is text)",
        "value.small / 0 > 1; divides by zero",
        "value.items[1 / 2] == 1; not a whole number",
        "value.small.capture('3') == '3'; capture takes text, and this is a number",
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
  void aTestOfAMissingFieldIsFalseAndAnyOtherResultIsMissing() {
    assertThat(new Expression("value.absent > 1").evaluate(record(asMap()))).isEqualTo(false);
    assertThat(new Expression("value.absent + 1").evaluate(record(asMap()))).isNull();
    assertThat(new Expression("[key, value.absent]").evaluate(record(asMap()))).isNull();
  }

  @ParameterizedTest
  @CsvSource({"200, = 1, character", "200, + 1, true or false", "2000, == 1, exceeds"})
  void aLongExpressionIsCutShortInItsError(int hundreds, String ending, String reason) {
    String source = "size('" + "x".repeat(hundreds * 100) + "') " + ending;
    assertThatThrownBy(() -> new Expression(source).giving("true or false", CelKind.BOOL))
        .hasMessageContaining(reason)
        .message()
        .hasSizeLessThan(1000);
  }

  @Test
  void loopsAndPatternsAreBounded() {
    SinkRecord list = record(Collections.nCopies(200, 1));
    assertThatThrownBy(() -> new Expression("value.all(a, value.all(b, a == b))").test(list))
        .hasMessageContaining("budget");
    assertThatThrownBy(() -> new Expression("key.matches(value)").test(record("(a{60}){60}")))
        .isInstanceOf(RuleError.class);
    assertThatThrownBy(
            () -> new Expression("key.matches(value)").test(record("((a{1000}){1000}){1000}")))
        .hasMessageContaining("2000 instructions");
    assertThat(new Expression("key.matches(value)").test(record("^n.{2,900}e"))).isTrue();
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
