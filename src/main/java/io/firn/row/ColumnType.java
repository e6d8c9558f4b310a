package io.firn.row;

/**
 * A Snowflake column type.
 *
 * @param size the precision of a NUMBER, the length of a VARCHAR or BINARY, otherwise 0
 * @param scale the fractional digits of a NUMBER, TIME or TIMESTAMP, otherwise 0
 */
public record ColumnType(Kind kind, int size, int scale) {
  /** The length of a VARCHAR declared without one. */
  static final int VARCHAR_LENGTH = 16 * 1024 * 1024;

  /** The length of a BINARY declared without one, and the most that the classic service takes. */
  static final int BINARY_LENGTH = 8 * 1024 * 1024;

  public static final ColumnType VARIANT = new ColumnType(Kind.VARIANT, 0, 0);

  /** The most that ALTER COLUMN can usefully make of this type, which may be the type itself. */
  public ColumnType widest() {
    return switch (kind) {
      case NUMBER -> new ColumnType(kind, Numbers.MAX_PRECISION, scale);
      case VARCHAR -> new ColumnType(kind, Math.max(size, VARCHAR_LENGTH), 0);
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
