package io.firn.schema;

import static io.firn.schema.Pipeline.expected;
import static org.apache.kafka.connect.data.SchemaBuilder.bool;
import static org.apache.kafka.connect.data.SchemaBuilder.bytes;
import static org.apache.kafka.connect.data.SchemaBuilder.float32;
import static org.apache.kafka.connect.data.SchemaBuilder.float64;
import static org.apache.kafka.connect.data.SchemaBuilder.int16;
import static org.apache.kafka.connect.data.SchemaBuilder.int32;
import static org.apache.kafka.connect.data.SchemaBuilder.int64;
import static org.apache.kafka.connect.data.SchemaBuilder.int8;
import static org.apache.kafka.connect.data.SchemaBuilder.string;

import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Date;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;

/**
 * A value of one type, and what must become of it.
 *
 * @param column the type of its column
 * @param stored what that column reads back as
 * @param nested what it reads back as inside a VARIANT
 */
record Sample(Schema schema, Object value, String column, Object stored, Object nested) {
  private static final String INT = "NUMBER(38,0)";
  private static final String TEXT = "VARCHAR(16777216)";
  private static final String BINARY = "BINARY(8388608)";
  private static final String NTZ6 = "TIMESTAMP_NTZ(6)";
  private static final String NTZ9 = "TIMESTAMP_NTZ(9)";
  private static final String LONG_DECIMAL = "1234567890123456789012345678901234567890.12";

  /** Every Connect type and logical type, and Debezium's, at the values that tend to go wrong. */
  static List<Sample> all() {
    Schema variable =
        SchemaBuilder.struct()
            .name("io.debezium.data.VariableScaleDecimal")
            .optional()
            .field("scale", Schema.INT32_SCHEMA)
            .field("value", Schema.BYTES_SCHEMA)
            .build();
    Schema point = SchemaBuilder.struct().optional().field("x", Schema.INT32_SCHEMA).build();
    return List.of(
        same(int8(), Byte.MIN_VALUE, INT, "-128"),
        same(int16(), Short.MAX_VALUE, INT, "32767"),
        same(int32(), Integer.MIN_VALUE, INT, "-2147483648"),
        same(int64(), Long.MAX_VALUE, INT, "9223372036854775807"),
        same(float32(), 0.1f, "FLOAT", "0.1"),
        same(float64(), 0.1 + 0.2, "FLOAT", "0.30000000000000004"),
        same(float64(), -1.5e300, "FLOAT", "-1.5e300"),
        new Sample(float64().optional().build(), Double.NaN, "FLOAT", Double.NaN, "NaN"),
        new Sample(float32().optional().build(), -1f / 0, "FLOAT", -1d / 0, "-Inf"),
        same(bool(), false, "BOOLEAN", "false"),
        same(string(), "İı\0\"\\\n😀 ", TEXT, "'İı\\u0000\\'\\\\\\n😀 '"),
        same(string(), "", TEXT, "''"),
        same(string().defaultValue("x"), null, TEXT, "null"),
        of(bytes(), new byte[] {0, -1, 16}, BINARY, "'00FF10'", "'AP8Q'"),
        of(bytes(), ByteBuffer.wrap(new byte[] {1, 2, 3}, 1, 1), BINARY, "'02'", "'Ag=='"),
        same(decimal(10, 2), new BigDecimal("12.34"), "NUMBER(10,2)", "12.34"),
        same(
            Decimal.builder(18),
            new BigDecimal("-12345678901234567890.123456789012345678"),
            "NUMBER(38,18)",
            "-12345678901234567890.123456789012345678"),
        same(decimal(65, 2), new BigDecimal(LONG_DECIMAL), TEXT, "'" + LONG_DECIMAL + "'"),
        of(
            Date.builder(),
            at("0001-01-01T00:00:00Z"),
            "DATE",
            "'0001-01-01'",
            "'0001-01-01T00:00:00.000Z'"),
        of(
            Time.builder(),
            at("1970-01-01T12:00:00.001Z"),
            "TIME(6)",
            "'12:00:00.001'",
            "'12:00:00.001Z'"),
        of(Timestamp.builder(), at("1970-01-01T00:00:01Z"), NTZ6, "'1970-01-01T00:00:01'", "1000"),
        of(
            Timestamp.builder(),
            at("1969-12-31T23:59:59.999Z"),
            NTZ6,
            "'1969-12-31T23:59:59.999'",
            "-1"),
        of(
            Timestamp.builder(),
            at("9999-12-31T23:59:59.999Z"),
            NTZ6,
            "'9999-12-31T23:59:59.999'",
            "253402300799999"),
        same(SchemaBuilder.array(Schema.STRING_SCHEMA), List.of("1", "[]"), "ARRAY", "['1','[]']"),
        same(
            SchemaBuilder.map(Schema.STRING_SCHEMA, Schema.INT32_SCHEMA),
            Map.of("a", 1),
            "VARIANT",
            "{'a':1}"),
        same(
            SchemaBuilder.map(Schema.INT32_SCHEMA, Schema.STRING_SCHEMA),
            Map.of(1, "a"),
            "VARIANT",
            "[[1,'a']]"),
        new Sample(
            point,
            new Struct(point).put("x", 1),
            "VARIANT",
            expected("{'x':1}"),
            expected("{'x':1}")),
        debezium(int32(), "time.Date", -1, "DATE", "'1969-12-31'"),
        debezium(int32(), "time.Time", 86_399_999, "TIME(6)", "'23:59:59.999'"),
        debezium(int64(), "time.MicroTime", 36_672_000_001L, "TIME(6)", "'10:11:12.000001'"),
        debezium(int64(), "time.NanoTime", 1L, "TIME(9)", "'00:00:00.000000001'"),
        debezium(int64(), "time.Timestamp", 1L, NTZ6, "'1970-01-01T00:00:00.001'"),
        debezium(
            int64(),
            "time.MicroTimestamp",
            1709633472123456L,
            NTZ6,
            "'2024-03-05T10:11:12.123456'"),
        debezium(int64(), "time.NanoTimestamp", -1L, NTZ9, "'1969-12-31T23:59:59.999999999'"),
        debezium(
            string(),
            "time.ZonedTimestamp",
            "2024-03-05T10:11:12.5+05:45",
            "TIMESTAMP_TZ(9)",
            "'2024-03-05T10:11:12.500+05:45'"),
        debezium(string(), "time.ZonedTime", "10:11:12+01:00", TEXT, "'10:11:12+01:00'"),
        debezium(string(), "time.IsoDate", "2024-03-05Z", "DATE", "'2024-03-05'"),
        debezium(string(), "time.IsoTime", "10:11:12Z", "TIME(9)", "'10:11:12'"),
        debezium(
            string(), "time.IsoTimestamp", "2024-03-05T10:11:12Z", NTZ9, "'2024-03-05T10:11:12'"),
        debezium(int32(), "time.Year", 2024, INT, "2024"),
        debezium(
            string(),
            "data.Json",
            "{\"a\": [18446744073709551617]}",
            "VARIANT",
            "{'a':[18446744073709551617]}"),
        debezium(
            string(),
            "data.Uuid",
            "0e1b2c3d-0000-4000-8000-00000000000a",
            TEXT,
            "'0e1b2c3d-0000-4000-8000-00000000000a'"),
        of(bytes().name("io.debezium.data.Bits"), new byte[] {5, 1}, BINARY, "'0501'", "'BQE='"),
        new Sample(
            variable,
            new Struct(variable).put("scale", 3).put("value", new byte[] {4, -46}),
            "VARIANT",
            expected("1.234"),
            expected("{'scale':3,'value':'BNI='}")));
  }

  private static Sample of(
      SchemaBuilder schema, Object value, String column, String stored, String nested) {
    return new Sample(schema.optional().build(), value, column, expected(stored), expected(nested));
  }

  private static Sample same(SchemaBuilder schema, Object value, String column, String json) {
    return of(schema, value, column, json, json);
  }

  /** Inside a VARIANT these keep their underlying value, as with the official connector. */
  private static Sample debezium(
      SchemaBuilder schema, String name, Object value, String column, String stored) {
    Schema named = schema.name("io.debezium." + name).optional().build();
    return new Sample(named, value, column, expected(stored), Pipeline.comparable(value));
  }

  private static SchemaBuilder decimal(int precision, int scale) {
    return Decimal.builder(scale).parameter("connect.decimal.precision", "" + precision);
  }

  private static Object at(String instant) {
    return java.util.Date.from(Instant.parse(instant));
  }
}
