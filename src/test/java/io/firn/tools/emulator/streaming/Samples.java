package io.firn.tools.emulator.streaming;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Values at the edges of every column type, and of each physical encoding of it. */
final class Samples {
  /** The same value as the classic SDK takes it, as JSON, and as a query prints it. */
  record Sample(String column, String type, Object classic, String json, String printed) {}

  private static final List<Sample> ALL = new ArrayList<>();

  static {
    text("VARCHAR(3)", "é😀中");
    text("VARCHAR", "");
    bare("NUMBER(2,0)", "-99");
    bare("NUMBER(9,0)", "999999999");
    bare("NUMBER(18,0)", "-999999999999999999");
    bare("NUMBER(38,0)", "-" + "9".repeat(38));
    bare("NUMBER(5,2)", "-999.99");
    bare("NUMBER(38,37)", "1." + "0".repeat(36) + "1");
    add("FLOAT", 0.1 + 0.2, "0.30000000000000004", "0.30000000000000004");
    add("FLOAT", Double.NaN, "\"NaN\"", "NaN");
    add("FLOAT", Double.NEGATIVE_INFINITY, "\"-inf\"", "-Infinity");
    bare("BOOLEAN", "true");
    bare("BOOLEAN", "false");
    add("BINARY(3)", new byte[] {-1, 0, -128}, "\"/wCA\"", "FF0080");
    text("DATE", "1969-12-31");
    text("DATE", "9999-12-31");
    text("TIME(3)", "23:59:59.999");
    text("TIME", "00:00:00.000000001");
    text("TIMESTAMP_NTZ(6)", "1969-12-31T23:59:59.999999");
    text("TIMESTAMP_NTZ", "9999-12-31T23:59:59.999999999");
    text("TIMESTAMP_TZ(3)", "1900-01-01T00:00:00.001-09:30");
    text("TIMESTAMP_TZ", "9999-12-31T23:59:59.999999999+14:00");
    String instant = "2024-02-29T12:00:00.123456789+05:45";
    add("TIMESTAMP_LTZ", instant, '"' + instant + '"', "2024-02-29T06:15:00.123456789Z");
    bare("VARIANT", "{\"a\":[1,null,{\"b\":\"\\n\"}],\"big\":18446744073709551617.5}");
    bare("VARIANT", "\"42\"");
    bare("OBJECT", "{\"a\":true}");
    add("ARRAY", "7", "7", "[7]");
  }

  private Samples() {}

  static List<Sample> create(Account account, String table) {
    account.execute(
        ALL.stream()
            .map(sample -> sample.column() + " " + sample.type())
            .collect(joining(", ", "CREATE TABLE " + table + " (", ")")));
    return ALL;
  }

  static void assertStored(Account account, String table, int times) {
    account.execute("ALTER SESSION SET TIMEZONE = 'UTC'");
    List<Map<String, Object>> rows = account.query("SELECT * FROM " + table + " WHERE c0 <> ''");
    assertThat(rows).hasSize(times);
    for (Map<String, Object> row : rows) {
      for (Sample sample : ALL) {
        Object value = row.get(sample.column());
        assertThat(value instanceof BigDecimal number ? number.toPlainString() : "" + value)
            .as(sample.type())
            .isEqualTo(sample.printed());
      }
    }
  }

  private static void text(String type, String value) {
    add(type, value, '"' + value + '"', value);
  }

  private static void bare(String type, String value) {
    add(type, value, value, value);
  }

  private static void add(String type, Object classic, String json, String printed) {
    ALL.add(new Sample("C" + ALL.size(), type, classic, json, printed));
  }
}
