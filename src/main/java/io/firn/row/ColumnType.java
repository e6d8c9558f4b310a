package io.firn.row;

/**
 * A Snowflake column type.
 *
 * @param size the precision of a NUMBER, the length of a VARCHAR or BINARY, otherwise 0
 * @param scale the fractional digits of a NUMBER, TIME or TIMESTAMP, otherwise 0
 */
public record ColumnType(Kind kind, int size, int scale) {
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
     * a finite boxed number, BigInteger or BigDecimal. Maps and lists may hold null.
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
