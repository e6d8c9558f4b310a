package io.firn.tools.emulator.jdbc;

import com.fasterxml.jackson.databind.JsonNode;
import io.firn.tools.emulator.sql.Plan;
import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Type;
import io.firn.tools.emulator.syntax.Expr.Literal;
import io.firn.tools.emulator.value.Casts;
import io.firn.tools.emulator.value.TimeValues;
import io.firn.tools.emulator.value.Variants;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Values as the driver sends and expects them: all as text. */
final class DriverValues {
  private DriverValues() {}

  /** Each binding by its number, with one value for every row of the batch. */
  static Map<String, List<Literal>> bindings(JsonNode bindings) {
    Map<String, List<Literal>> values = new HashMap<>();
    for (Map.Entry<String, JsonNode> binding : bindings.properties()) {
      String type = binding.getValue().path("type").asText();
      JsonNode value = binding.getValue().path("value");
      Stream<JsonNode> rows = value.isArray() ? value.valueStream() : Stream.of(value);
      values.put(
          binding.getKey(),
          rows.map(
                  row ->
                      row.isNull() || row.isMissingNode()
                          ? Literal.NULL
                          : literal(type, row.asText()))
              .toList());
    }
    return values;
  }

  private static Literal literal(String type, String text) {
    return switch (type) {
      case "TEXT" -> Literal.of(text);
      case "FIXED" -> Literal.of(Casts.number(text));
      case "REAL", "BOOLEAN", "BINARY" -> {
        Type to =
            type.equals("REAL") ? Type.FLOAT : type.equals("BINARY") ? Type.BINARY : Type.BOOLEAN;
        yield new Literal(Casts.cast(text, Type.VARCHAR, to, ZoneOffset.UTC), to);
      }
      case "DATE" -> time(Type.DATE, text, 3, ZoneOffset.UTC);
      case "TIME" -> time(Type.TIME, text, 9, ZoneOffset.UTC);
      case "TIMESTAMP_NTZ" -> time(Type.TIMESTAMP_NTZ, text, 9, ZoneOffset.UTC);
      case "TIMESTAMP_LTZ" -> time(Type.TIMESTAMP_LTZ, text, 9, ZoneOffset.UTC);
      case "TIMESTAMP_TZ" -> {
        String[] parts = text.split(" ", 2);
        int minutes = parts.length == 2 ? Casts.number(parts[1]).intValue() - 1440 : 0;
        yield time(Type.TIMESTAMP_TZ, parts[0], 9, ZoneOffset.ofTotalSeconds(minutes * 60));
      }
      default -> throw SqlError.unsupported("bindings of type " + type);
    };
  }

  private static Literal time(Type type, String epoch, int digits, ZoneOffset offset) {
    return new Literal(
        TimeValues.as(type, Type.instant(Casts.number(epoch).movePointLeft(digits)).atZone(offset)),
        type);
  }

  static Map<String, Object> describe(Plan.Heading column) {
    Type type = column.type();
    boolean number = type.is(Type.Kind.NUMBER);
    return Map.of(
        "name",
        column.name(),
        "type",
        type.logicalName().toLowerCase(Locale.ROOT),
        "nullable",
        true,
        "precision",
        number ? type.size() : 0,
        "scale",
        type.scale(),
        "length",
        number ? 0 : type.size(),
        "byteLength",
        number ? 0 : type.size());
  }

  static String cell(Object value, Type type) {
    return switch (type.kind()) {
      case BOOLEAN -> (Boolean) value ? "1" : "0";
      case DATE -> type.encode(value).toString();
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ -> seconds((BigDecimal) type.encode(value), type);
      case TIMESTAMP_TZ -> {
        OffsetDateTime time = (OffsetDateTime) value;
        yield seconds(Type.seconds(time.toInstant()), type)
            + " "
            + (time.getOffset().getTotalSeconds() / 60 + 1440);
      }
      case VARIANT, OBJECT, ARRAY -> Variants.pretty((String) value);
      default -> Casts.text(value, type, ZoneOffset.UTC);
    };
  }

  private static String seconds(BigDecimal seconds, Type type) {
    return seconds.setScale(type.scale(), RoundingMode.FLOOR).toPlainString();
  }
}
