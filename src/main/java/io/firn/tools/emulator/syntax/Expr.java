package io.firn.tools.emulator.syntax;

import io.firn.tools.emulator.store.Type;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** An expression as written. */
public sealed interface Expr {
  /** A written or bound value, held as {@link Type.Kind} describes. */
  record Literal(@Nullable Object value, Type type) implements Expr {
    public static final Literal NULL = new Literal(null, Type.NULL);

    public static Literal of(String text) {
      return new Literal(text, Type.VARCHAR);
    }

    /** The narrowest NUMBER that holds the value, or FLOAT if none does. */
    public static Literal of(BigDecimal number) {
      BigDecimal least = number.stripTrailingZeros();
      int scale = Math.max(least.scale(), 0);
      long precision = Math.max((long) least.precision() - least.scale(), 1) + scale;
      return precision > 38
          ? new Literal(number.doubleValue(), Type.FLOAT)
          : new Literal(least.setScale(scale), Type.number((int) precision, scale));
    }
  }

  /** A column, perhaps qualified. */
  record Ref(List<String> parts) implements Expr {}

  /** All columns, or those of one table if the qualifier is not empty. */
  record Star(List<String> qualifier, List<String> excluded) implements Expr {}

  /** A function or an operator. */
  record Call(String name, List<Expr> arguments, Modifiers modifiers) implements Expr {
    public Call(String name, List<Expr> arguments) {
      this(name, arguments, Modifiers.NONE);
    }

    public static Call of(String name, Expr... arguments) {
      return new Call(name, List.of(arguments));
    }
  }

  /** What only aggregate and window functions may have. */
  record Modifiers(
      boolean distinct, boolean ignoreNulls, List<Order> withinGroup, @Nullable Window window) {
    public static final Modifiers NONE = new Modifiers(false, false, List.of(), null);
  }

  /** An OVER clause. The frame, which DuckDB spells alike, may be empty. */
  record Window(List<Expr> partition, List<Order> order, String frame) {}

  /** One key of an ORDER BY. */
  record Order(Expr key, boolean descending, boolean nullsFirst) {}

  /** A cast; a lenient one gives NULL where it would fail. */
  record Cast(Expr operand, Type type, boolean lenient) implements Expr {}

  /** A subquery that gives one value. */
  record Scalar(Query query) implements Expr {}

  /** EXISTS. */
  record Exists(Query query) implements Expr {}

  /** IN with a subquery. */
  record In(Expr operand, Query query) implements Expr {}
}
