package io.firn.row;

import com.google.common.base.Enums;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Snowflake column type.
 *
 * @param size the precision of a NUMBER, the length of a VARCHAR or BINARY, otherwise 0
 * @param scale the fractional digits of a NUMBER, TIME or TIMESTAMP, otherwise 0
 */
public record ColumnType(Kind kind, int size, int scale) {
  /** A VARCHAR declared without a length. The classic service takes no longer value. */
  public static final ColumnType VARCHAR = new ColumnType(Kind.VARCHAR, 16 << 20, 0);

  /** A BINARY declared without a length. The classic service takes no longer value. */
  public static final ColumnType BINARY = new ColumnType(Kind.BINARY, 8 << 20, 0);

  public static final ColumnType VARIANT = new ColumnType(Kind.VARIANT, 0, 0);
  public static final ColumnType OTHER = new ColumnType(Kind.OTHER, 0, 0);

  private static final Pattern SQL =
      Pattern.compile("([A-Z_]+)(?:\\((\\d+)(?:, ?(\\d+))?\\))?(?: COLLATE .*)?");

  /** Reads a type as DESC TABLE prints it. Structured types, such as ARRAY(NUMBER), are OTHER. */
  public static ColumnType parse(String text) {
    Matcher type = SQL.matcher(text);
    if (!type.matches()) {
      return OTHER;
    }
    Kind kind = Enums.getIfPresent(Kind.class, type.group(1)).or(Kind.OTHER);
    return switch (kind) {
      case NUMBER -> new ColumnType(kind, number(type, 2, 38), number(type, 3, 0));
      case VARCHAR -> new ColumnType(kind, number(type, 2, VARCHAR.size), 0);
      case BINARY -> new ColumnType(kind, number(type, 2, BINARY.size), 0);
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ ->
          new ColumnType(kind, 0, number(type, 2, 9));
      default -> new ColumnType(kind, 0, 0);
    };
  }

  private static int number(Matcher type, int group, int whenAbsent) {
    return type.group(group) == null ? whenAbsent : Integer.parseInt(type.group(group));
  }

  /** The widest type to which Firn would alter a column of this one, which may be this one. */
  public ColumnType widest() {
    return switch (kind) {
      case NUMBER -> new ColumnType(kind, Numbers.MAX_PRECISION, scale);
      case VARCHAR -> new ColumnType(kind, Math.max(size, VARCHAR.size), 0);
      default -> this;
    };
  }

  /** The type as SQL spells it. */
  @Override
  public String toString() {
    return switch (kind) {
      case NUMBER -> "NUMBER(" + size + "," + scale + ")";
      case VARCHAR, BINARY -> kind + "(" + size + ")";
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ -> kind + "(" + scale + ")";
      default -> kind.name();
    };
  }

  /** Each kind names the Java values that a fitted row holds for it. SQL NULL is always null. */
  public enum Kind {
    /** Long or BigDecimal, already at the column's scale or below. */
    NUMBER,
    /** Double. */
    FLOAT,
    /** String. */
    VARCHAR,
    /** byte[]. */
    BINARY,
    /** Boolean. */
    BOOLEAN,
    /** LocalDate. */
    DATE,
    /** LocalTime. */
    TIME,
    /** LocalDateTime. */
    TIMESTAMP_NTZ,
    /** OffsetDateTime. */
    TIMESTAMP_LTZ,
    /** OffsetDateTime. */
    TIMESTAMP_TZ,
    /**
     * A JSON value: Map with String keys, List, String (text, never JSON to be parsed), Boolean or
     * a finite boxed number, BigInteger, or BigDecimal that prints with no exponent. Maps and lists
     * may hold null.
     */
    VARIANT,
    /** A Map, as for VARIANT. */
    OBJECT,
    /** A List, as for VARIANT. */
    ARRAY,
    /** A type that Firn cannot write, such as GEOGRAPHY. Always null. */
    OTHER
  }
}
