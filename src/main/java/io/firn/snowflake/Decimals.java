package io.firn.snowflake;

import java.math.BigDecimal;

/** Snowflake reads a JSON number that has an exponent as a double, and so would round it. */
public final class Decimals {
  private static final int MAX_DIGITS = 38;

  private Decimals() {}

  /**
   * JSON text with no exponent, unless the number is too long for Snowflake to keep exact anyway.
   */
  public static String json(BigDecimal number) {
    boolean fits = number.scale() <= MAX_DIGITS && number.scale() >= -MAX_DIGITS;
    return fits ? number.toPlainString() : number.toString();
  }
}
