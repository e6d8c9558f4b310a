package io.firn.row;

import static io.firn.row.ColumnType.BINARY;
import static io.firn.row.ColumnType.VARCHAR;

import io.firn.row.ColumnType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.Date;
import java.util.Map;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** The type of the column that Firn adds for a field. */
public final class NaturalType {
  private static final ColumnType INTEGER = new ColumnType(Kind.NUMBER, Numbers.MAX_PRECISION, 0);
  private static final ColumnType FLOAT = new ColumnType(Kind.FLOAT, 0, 0);
  private static final ColumnType BOOLEAN = new ColumnType(Kind.BOOLEAN, 0, 0);
  private static final ColumnType ARRAY = new ColumnType(Kind.ARRAY, 0, 0);

  private NaturalType() {}

  /** The schema decides if there is one, and otherwise the value. */
  public static ColumnType of(@Nullable Schema schema, @Nullable Object value) {
    if (schema == null) {
      return inferred(value);
    }
    LogicalType logical = LogicalType.of(schema);
    if (logical != null) {
      return logical.column();
    }
    return switch (schema.type()) {
      case INT8, INT16, INT32, INT64 -> INTEGER;
      case FLOAT32, FLOAT64 -> FLOAT;
      case BOOLEAN -> BOOLEAN;
      case STRING -> VARCHAR;
      case BYTES -> Decimal.LOGICAL_NAME.equals(schema.name()) ? decimal(schema) : BINARY;
      case ARRAY -> ARRAY;
      case MAP, STRUCT -> ColumnType.VARIANT;
    };
  }

  /** Whether the schema's name gives it a meaning beyond its underlying type. */
  public static boolean isLogical(Schema schema) {
    return LogicalType.of(schema) != null;
  }

  /** Whether the value is a quantity, and not a time or anything else that a number stands for. */
  public static boolean isNumber(@Nullable Schema schema, Object value) {
    return value instanceof Number
        ? LogicalType.of(schema) == null
        : LogicalType.unwrapDecimal(schema, value) instanceof Number;
  }

  private static ColumnType decimal(Schema schema) {
    long scale = parameter(schema, Decimal.SCALE_FIELD, 0);
    long digits = parameter(schema, "connect.decimal.precision", 0);
    // A negative scale stands for zeros before the point.
    long precision =
        digits <= 0 ? Numbers.MAX_PRECISION : Math.max(digits - Math.min(scale, 0), scale);
    return precision > Numbers.MAX_PRECISION || scale > Numbers.MAX_SCALE
        ? VARCHAR
        : new ColumnType(Kind.NUMBER, (int) precision, (int) Math.max(scale, 0));
  }

  private static long parameter(Schema schema, String name, int otherwise) {
    Map<String, String> parameters = schema.parameters();
    String text = parameters == null ? null : parameters.get(name);
    return text != null && text.matches("-?\\d{1,10}") ? Long.parseLong(text) : otherwise;
  }

  private static ColumnType inferred(@Nullable Object value) {
    if (value instanceof String) {
      return VARCHAR;
    } else if (value instanceof Boolean) {
      return BOOLEAN;
    } else if (value instanceof Double || value instanceof Float) {
      return FLOAT;
    } else if (value instanceof BigDecimal number) {
      return inferred(number);
    } else if (value instanceof BigInteger number) {
      return inferred(new BigDecimal(number));
    } else if (value instanceof Number) {
      return INTEGER;
    } else if (value instanceof Date) {
      return LogicalType.TIMESTAMP.column();
    } else if (value instanceof byte[] || value instanceof ByteBuffer) {
      return BINARY;
    }
    return value instanceof Collection ? ARRAY : ColumnType.VARIANT;
  }

  /**
   * A fraction that no double holds gets a VARIANT, since the next value may have another scale.
   */
  private static ColumnType inferred(BigDecimal number) {
    if (number.scale() <= 0 && Numbers.fitsNumber(number)) {
      return INTEGER;
    }
    return Numbers.exactDouble(number) != null ? FLOAT : ColumnType.VARIANT;
  }
}
