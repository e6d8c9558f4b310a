package io.firn.snowflake.highperformance;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.core.io.NumberOutput;
import io.firn.row.ColumnType;
import io.firn.row.Names;
import io.firn.schema.Column;
import io.firn.schema.ColumnVersions;
import io.firn.schema.CopiedJson;
import io.firn.schema.Fit;
import io.firn.schema.TableShape;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes the rows of one shape as lines of JSON, in the forms that the default pipe reads. */
final class Ndjson {
  private final TableShape shape;
  private final boolean throughPipe;

  /** For each column, {@code "NAME":} as bytes. */
  private final byte[][] keys;

  private final boolean[] isFloat;
  private final boolean[] needsNull;
  private final boolean[] filled;
  private final int[] scales;

  Ndjson(TableShape shape) {
    this.shape = shape;
    throughPipe = shape.isThroughPipe();
    List<Column> columns = shape.columns();
    // A spare is there to take the value of the key that differs from it in case.
    Map<String, Long> spellings =
        columns.stream()
            .filter(column -> !ColumnVersions.isSpare(column.comment()))
            .collect(groupingBy(column -> Names.fold(column.name()), counting()));
    keys = new byte[columns.size()][];
    isFloat = new boolean[columns.size()];
    needsNull = new boolean[columns.size()];
    filled = new boolean[columns.size()];
    scales = columns.stream().mapToInt(column -> column.type().scale()).toArray();
    for (int i = 0; i < keys.length; i++) {
      Column column = columns.get(i);
      // Not JsonWriter.key, whose few slots are for the names inside values.
      JsonWriter key = new JsonWriter();
      key.string(column.name());
      key.raw(':');
      keys[i] = key.toBytes();
      isFloat[i] = column.type().kind() == ColumnType.Kind.FLOAT;
      // A column left out would take its default, or the value of a key that differs only in case.
      needsNull[i] =
          column.hasDefault() || spellings.getOrDefault(Names.fold(column.name()), 1L) > 1;
    }
  }

  TableShape shape() {
    return shape;
  }

  /** Also fills {@code ends} with, for each row, the index just past its line. */
  byte[] write(List<@Nullable Object[]> rows, int[] ends) {
    JsonWriter out = new JsonWriter();
    for (int i = 0; i < ends.length; i++) {
      if (throughPipe) {
        writeValue(out, rows.get(i)[0]);
      } else {
        writeRow(out, rows.get(i));
      }
      out.raw('\n');
      ends[i] = out.size();
    }
    return out.toBytes();
  }

  /** The columns that have been given a value since the last call. */
  List<String> takeFilledColumns() {
    List<String> names = new ArrayList<>();
    for (int i = 0; i < filled.length; i++) {
      if (filled[i]) {
        names.add(shape.columns().get(i).name());
        filled[i] = false;
      }
    }
    return names;
  }

  private void writeRow(JsonWriter out, @Nullable Object[] row) {
    out.raw('{');
    int start = out.size();
    for (int i = 0; i < keys.length; i++) {
      Object value = row[i];
      if (value == null ? needsNull[i] : value != Fit.DEFAULT) {
        filled[i] |= value != null;
        separate(out, start);
        out.raw(keys[i]);
        writeCell(out, value, i);
      }
    }
    out.raw('}');
  }

  /**
   * While a column is being replaced its name is missing for a moment, and the service adds it back
   * with the type of the first number that it sees. After 10.5 it would round 99.99 to 100.0. So a
   * number's spelling shows its column's type: an exponent for FLOAT, and every digit of a scale.
   */
  private void writeCell(JsonWriter out, @Nullable Object value, int column) {
    boolean needsExponent = false;
    if (value instanceof CopiedJson copied) {
      out.raw(copied.bytes(), copied.start(column), copied.length(column));
      needsExponent = isFloat[column];
    } else if (scales[column] > 0 && value instanceof Number number) {
      BigDecimal exact =
          number instanceof BigDecimal decimal ? decimal : BigDecimal.valueOf(number.longValue());
      out.raw(exact.setScale(scales[column]).toPlainString());
    } else {
      writeValue(out, value);
      // Outside this range a double has an exponent already.
      needsExponent =
          value instanceof Double number
              && (number == 0 || (Math.abs(number) >= 1e-3 && Math.abs(number) < 1e7));
    }
    if (needsExponent) {
      out.raw('e');
      out.raw('0');
    }
  }

  private static void writeValue(JsonWriter out, @Nullable Object value) {
    if (value instanceof String text) {
      out.string(text);
    } else if (value instanceof Long || value instanceof Integer) {
      out.number(((Number) value).longValue());
    } else if (value instanceof Double number) {
      if (Double.isFinite(number)) {
        out.raw(NumberOutput.toString(number, /* useFastWriter= */ true));
      } else {
        out.string(number.isNaN() ? "NaN" : number > 0 ? "inf" : "-inf");
      }
    } else if (value instanceof BigDecimal exact) {
      out.raw(exact.toPlainString());
    } else if (value == null || value instanceof Boolean || value instanceof Number) {
      out.raw(String.valueOf(value));
    } else if (value instanceof Map<?, ?> map) {
      writeObject(out, map);
    } else if (value instanceof List<?> list) {
      writeArray(out, list);
    } else if (value instanceof byte[] binary) {
      out.string(Base64.getEncoder().encodeToString(binary));
    } else {
      out.string(iso(value));
    }
  }

  private static void writeObject(JsonWriter out, Map<?, ?> map) {
    out.raw('{');
    int start = out.size();
    map.forEach(
        (key, value) -> {
          separate(out, start);
          out.key((String) key);
          writeValue(out, value);
        });
    out.raw('}');
  }

  private static void writeArray(JsonWriter out, List<?> list) {
    out.raw('[');
    int start = out.size();
    for (Object element : list) {
      separate(out, start);
      writeValue(out, element);
    }
    out.raw(']');
  }

  /** Writes a comma, unless the object or array whose contents begin at that index is empty. */
  private static void separate(JsonWriter out, int start) {
    if (out.size() > start) {
      out.raw(',');
    }
  }

  /** ISO 8601, always with seconds, at a fraction of a DateTimeFormatter's cost. */
  private static String iso(Object value) {
    if (value instanceof OffsetDateTime at) {
      return iso(at.toLocalDateTime()) + at.getOffset();
    }
    if (value instanceof LocalDateTime at) {
      return at.toLocalDate() + "T" + iso(at.toLocalTime());
    }
    if (value instanceof LocalTime time) {
      return time.getSecond() == 0 && time.getNano() == 0 ? time + ":00" : time.toString();
    }
    return ((LocalDate) value).toString();
  }
}
