package io.firn.snowflake.classic;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.google.common.collect.Maps;
import io.firn.row.ColumnType;
import io.firn.row.ColumnType.Kind;
import io.firn.schema.Column;
import io.firn.schema.Fit;
import io.firn.schema.TableShape;
import io.firn.snowflake.Decimals;
import io.firn.snowflake.Sql;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import net.snowflake.ingest.streaming.internal.ColumnProperties;
import org.jspecify.annotations.Nullable;

/** Turns the rows of one shape into the maps that the SDK takes. */
final class SdkRows {
  final TableShape shape;

  /** Quoted, or the SDK would fold them by the worker's locale. */
  private final String[] keys;

  private final boolean[] holdsJson;

  SdkRows(TableShape shape) {
    this.shape = shape;
    List<Column> columns = shape.columns();
    keys = new String[columns.size()];
    holdsJson = new boolean[columns.size()];
    for (int i = 0; i < keys.length; i++) {
      Kind kind = columns.get(i).type().kind();
      keys[i] = Sql.quote(columns.get(i).name());
      holdsJson[i] = kind == Kind.VARIANT || kind == Kind.OBJECT || kind == Kind.ARRAY;
    }
  }

  /**
   * Whether the channel's columns, as of its opening, take all that this shape's do. If not, the
   * SDK would refuse good rows, or round their values.
   */
  boolean suits(Map<String, ColumnProperties> channelColumns) {
    Map<String, ColumnProperties> byName = new HashMap<>();
    channelColumns.forEach((name, column) -> byName.put(Sql.resolve(name), column));
    return shape.columns().stream()
        .allMatch(
            column -> {
              ColumnProperties known = byName.get(column.name());
              return column.type().kind() == Kind.OTHER
                  || (known != null
                      && (known.isNullable() || !column.nullable())
                      && holds(known, column.type()));
            });
  }

  private static boolean holds(ColumnProperties known, ColumnType type) {
    String logical = known.getLogicalType();
    return switch (type.kind()) {
      case NUMBER ->
          logical.equalsIgnoreCase("FIXED")
              && Objects.equals(known.getScale(), type.scale())
              && Objects.requireNonNullElse(known.getPrecision(), 38) >= type.size();
      case VARCHAR ->
          // The SDK stops at 16 MB, however long the column is.
          logical.equalsIgnoreCase("TEXT")
              && (known.getLength() == null
                  || known.getLength() >= Math.min(type.size(), 16 << 20));
      case FLOAT -> logical.equalsIgnoreCase("REAL");
      default -> logical.equalsIgnoreCase(type.kind().name());
    };
  }

  Map<String, Object> toMap(@Nullable Object[] row) {
    Map<String, Object> map = Maps.newHashMapWithExpectedSize(row.length);
    for (int i = 0; i < row.length; i++) {
      Object value = row[i];
      // The SDK stores null in a column left out, and knows nothing of defaults.
      if (value != null && value != Fit.DEFAULT) {
        map.put(keys[i], holdsJson[i] ? json(value) : value);
      }
    }
    return map;
  }

  private static Object json(Object value) {
    if (value instanceof String text) {
      // The SDK parses a String as JSON, though only at the top.
      return '"' + new String(JsonStringEncoder.getInstance().quoteAsString(text)) + '"';
    }
    return hasExponent(value) ? Objects.requireNonNull(withoutExponents(value)) : value;
  }

  private static boolean hasExponent(@Nullable Object value) {
    if (value instanceof String || value instanceof Long) {
      return false;
    }
    if (value instanceof BigDecimal number) {
      return number.scale() < 0 || number.scale() - number.precision() >= 6;
    }
    Iterable<?> children =
        value instanceof Map<?, ?> map
            ? map.values()
            : value instanceof List<?> list ? list : List.of();
    for (Object child : children) {
      if (hasExponent(child)) {
        return true;
      }
    }
    return false;
  }

  private static @Nullable Object withoutExponents(@Nullable Object value) {
    if (value instanceof Map<?, ?> map) {
      Map<Object, @Nullable Object> copy = new LinkedHashMap<>();
      map.forEach((key, child) -> copy.put(key, withoutExponents(child)));
      return copy;
    }
    if (value instanceof List<?> list) {
      return list.stream().map(SdkRows::withoutExponents).toList();
    }
    return value instanceof BigDecimal number ? new PlainDecimal(number) : value;
  }

  /** The SDK writes a BigDecimal into JSON with toString. */
  private static final class PlainDecimal extends BigDecimal {
    private static final long serialVersionUID = 1L;

    private final String text;

    PlainDecimal(BigDecimal number) {
      super(number.unscaledValue(), number.scale());
      text = Decimals.json(number);
    }

    @Override
    public String toString() {
      return text;
    }
  }
}
