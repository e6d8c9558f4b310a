package io.firn.row;

import com.fasterxml.jackson.core.io.NumberOutput;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.math.RoundingMode;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * Exact arithmetic on the numbers in records. An exponent may be enormous, so nothing here expands
 * a number before it has counted the digits.
 */
final class Numbers {
  static final int MAX_PRECISION = 38;
  static final int MAX_SCALE = 37;

  /** Parsing is quadratic, so longer text is not taken for a number. */
  static final int MAX_TEXT = 1000;

  private static final long[] POWERS = LongStream.iterate(1, n -> n * 10).limit(19).toArray();

  private Numbers() {}

  /**
   * The value for a NUMBER column, or null if it cannot hold it.
   *
   * @param rounds whether digits beyond the column's scale may be rounded away
   */
  static @Nullable Object fit(Object value, ColumnType type, boolean rounds) {
    int room = type.size() - type.scale();
    if (isIntegral(value)) {
      long number = ((Number) value).longValue();
      if (room < POWERS.length && (number >= POWERS[room] || number <= -POWERS[room])) {
        return null;
      }
      return value instanceof Long ? value : (Object) number;
    }
    BigDecimal number = decimal(value);
    if (number == null || integerDigits(number) > room) {
      return null;
    } else if (number.scale() >= 0 && number.scale() <= type.scale()) {
      return number;
    }
    boolean vanishes = number.signum() == 0 || integerDigits(number) < -MAX_PRECISION;
    BigDecimal scaled =
        vanishes ? BigDecimal.ZERO : number.setScale(type.scale(), RoundingMode.HALF_UP);
    return (rounds || scaled.compareTo(number) == 0) && integerDigits(scaled) <= room
        ? scaled
        : null;
  }

  static boolean isIntegral(Object value) {
    return value instanceof Long
        || value instanceof Integer
        || value instanceof Short
        || value instanceof Byte;
  }

  /** The decimal that a number or its text stands for, or null if it is not a finite number. */
  static @Nullable BigDecimal decimal(Object value) {
    if (value instanceof BigDecimal decimal) {
      return decimal;
    } else if (isIntegral(value)) {
      return BigDecimal.valueOf(((Number) value).longValue());
    } else if (value instanceof BigInteger integer) {
      return new BigDecimal(integer);
    } else if (value instanceof Double number) {
      // Before Java 19, Double.toString does not always give the shortest digits.
      return Double.isFinite(number) ? new BigDecimal(NumberOutput.toString(number, true)) : null;
    } else if (value instanceof Float number) {
      return Float.isFinite(number) ? new BigDecimal(NumberOutput.toString(number, true)) : null;
    } else if (value instanceof String text && text.length() <= MAX_TEXT) {
      try {
        return new BigDecimal(text.trim());
      } catch (NumberFormatException e) {
        return null;
      }
    }
    return null;
  }

  /** The double that reads back as this number, or null if there is none. */
  static @Nullable Double exactDouble(BigDecimal number) {
    double nearest = number.doubleValue();
    BigDecimal readBack = decimal(nearest);
    return readBack != null && readBack.compareTo(number) == 0 ? nearest : null;
  }

  /** The digits before the point; zero or less for a number below one. */
  private static long integerDigits(BigDecimal number) {
    return number.signum() == 0 ? 0 : (long) number.precision() - number.scale();
  }

  /** Whether some NUMBER type holds it at its own scale. */
  static boolean fitsNumber(BigDecimal number) {
    return number.scale() <= MAX_SCALE
        && Math.max(integerDigits(number), 0) + Math.max(number.scale(), 0) <= MAX_PRECISION;
  }

  /** Its digits, with an exponent only where they would otherwise be unreasonably many. */
  static String text(BigDecimal number) {
    return Math.abs((long) number.scale()) <= MAX_TEXT ? number.toPlainString() : number.toString();
  }

  /**
   * The number as a VARIANT can keep it. Snowflake reads one that fits no NUMBER as a double, so
   * one that would lose digits that way becomes text.
   */
  static Object forVariant(BigDecimal number) {
    if (number.signum() == 0 && number.scale() < 0) {
      return BigDecimal.ZERO;
    } else if (fitsNumber(number)) {
      if (number.scale() - number.precision() >= 6) {
        return new Tiny(number);
      }
      return number.scale() < 0 ? number.setScale(0) : number;
    }
    Double same = exactDouble(number);
    return same != null ? same : text(number);
  }

  /**
   * A number that BigDecimal would print with an exponent. The classic SDK writes JSON with
   * toString, and Snowflake reads an exponent as a double.
   */
  private static final class Tiny extends BigDecimal {
    private static final long serialVersionUID = 1L;

    Tiny(BigDecimal number) {
      super(number.unscaledValue(), number.scale());
    }

    @Override
    public String toString() {
      return toPlainString();
    }
  }
}
