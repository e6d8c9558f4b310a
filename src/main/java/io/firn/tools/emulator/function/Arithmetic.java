package io.firn.tools.emulator.function;

import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Type;
import io.firn.tools.emulator.store.Type.Kind;
import io.firn.tools.emulator.value.Casts;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Numeric operators and functions, with Snowflake's rules for the scale of a result. */
final class Arithmetic {
  private Arithmetic() {}

  static @Nullable Term compile(Invocation f) {
    return switch (f.name()) {
      case "+", "-" ->
          f.arguments().stream().anyMatch(term -> term.type().is(Kind.DATE))
              ? days(f)
              : binary(f, f.name());
      case "*", "/", "%" -> binary(f, f.name());
      case "MOD" -> binary(f.takes(2), "%");
      case "DIV0" -> {
        Term zero = Term.constant(BigDecimal.ZERO, Type.number(1, 0));
        Term byZero = f.takes(2).call("=", f.number(1), zero);
        yield f.call("IFF", byZero, f.call("*", f.number(0), zero), binary(f, "/"));
      }
      case "NEGATE" -> unary(f, BigDecimal::negate, real -> -real);
      case "ABS" -> unary(f, BigDecimal::abs, Math::abs);
      case "SIGN" -> unary(f, number -> BigDecimal.valueOf(number.signum()), Math::signum);
      case "ROUND" -> round(f, RoundingMode.HALF_UP);
      case "FLOOR" -> round(f, RoundingMode.FLOOR);
      case "CEIL" -> round(f, RoundingMode.CEILING);
      case "TRUNC", "TRUNCATE" -> round(f, RoundingMode.DOWN);
      case "SQRT" -> real(f, 1, v -> Math.sqrt((Double) v[0]));
      case "LN" -> real(f, 1, v -> (Double) v[0] > 0 ? Math.log((Double) v[0]) : Double.NaN);
      case "EXP" -> real(f, 1, v -> Math.exp((Double) v[0]));
      case "POW", "POWER" -> real(f, 2, v -> Math.pow((Double) v[0], (Double) v[1]));
      case "SEQ4", "SEQ8" ->
          Term.stored(
              "row_number() OVER () - 1",
              Type.number(f.takes(0).name().equals("SEQ4") ? 10 : 19, 0));
      default -> null;
    };
  }

  private static Term days(Invocation f) {
    boolean minus = f.name().equals("-");
    Term day = Term.constant("DAY", Type.VARCHAR);
    if (!f.get(1).type().is(Kind.DATE)) {
      return f.call("DATEADD", day, minus ? f.call("NEGATE", f.get(1)) : f.number(1), f.get(0));
    }
    if (minus != f.get(0).type().is(Kind.DATE)) {
      throw f.invalid();
    }
    return minus
        ? f.call("DATEDIFF", day, f.get(1), f.get(0))
        : f.call("DATEADD", day, f.number(0), f.get(1));
  }

  private static Term binary(Invocation f, String operator) {
    Term left = f.number(0);
    Term right = f.number(1);
    if (left.type().is(Kind.FLOAT) || right.type().is(Kind.FLOAT)) {
      return f.terms()
          .apply(
              operator,
              Type.FLOAT,
              f.terms().unify(List.of(left, right)),
              v -> real(operator, (Double) v[0], (Double) v[1]));
    }
    Type type = resultType(operator, left.type(), right.type());
    return f.terms()
        .apply(
            operator,
            type,
            List.of(left, right),
            v ->
                Casts.fit(
                    exact(operator, (BigDecimal) v[0], (BigDecimal) v[1], type.scale()), type));
  }

  private static Type resultType(String operator, Type a, Type b) {
    int wholeA = a.size() - a.scale();
    int wholeB = b.size() - b.scale();
    int finer = Math.max(a.scale(), b.scale());
    return switch (operator) {
      case "*" -> number(wholeA + wholeB, Math.min(a.scale() + b.scale(), Math.max(finer, 12)));
      case "/" -> number(wholeA + b.scale(), Math.max(a.scale(), Math.min(a.scale() + 6, 12)));
      default -> number(Math.max(wholeA, wholeB) + 1, finer);
    };
  }

  private static Type number(int wholeDigits, int scale) {
    return Type.number(Math.min(38, wholeDigits + scale), scale);
  }

  private static BigDecimal exact(String operator, BigDecimal a, BigDecimal b, int scale) {
    checkDivisor(operator, b.signum() == 0);
    return switch (operator) {
      case "+" -> a.add(b);
      case "-" -> a.subtract(b);
      case "*" -> a.multiply(b);
      case "/" -> a.divide(b, scale, RoundingMode.HALF_UP);
      default -> a.remainder(b);
    };
  }

  private static double real(String operator, double a, double b) {
    checkDivisor(operator, b == 0);
    return switch (operator) {
      case "+" -> a + b;
      case "-" -> a - b;
      case "*" -> a * b;
      case "/" -> a / b;
      default -> a % b;
    };
  }

  private static Term real(Invocation f, int count, Terms.Body body) {
    return f.typed(
        Type.FLOAT,
        count,
        Collections.nCopies(count, Type.FLOAT),
        values -> {
          Object result = body.apply(values);
          if (result instanceof Double real
              && real.isNaN()
              && !Arrays.asList(values).contains(real)) {
            throw new SqlError(
                100044,
                "22P01",
                "Invalid floating point operation: " + f.name() + Arrays.toString(values));
          }
          return result;
        });
  }

  private static void checkDivisor(String operator, boolean zero) {
    if (zero && (operator.equals("/") || operator.equals("%"))) {
      throw new SqlError(100051, "22012", "Division by zero");
    }
  }

  private static Term unary(
      Invocation f, UnaryOperator<BigDecimal> exact, DoubleUnaryOperator real) {
    Term operand = f.takes(1).number(0);
    Type type = operand.type();
    return f.apply(
        type,
        v ->
            v[0] instanceof BigDecimal number
                ? Casts.fit(exact.apply(number), type)
                : (Object) real.applyAsDouble((Double) v[0]),
        operand);
  }

  private static Term round(Invocation f, RoundingMode mode) {
    Term operand = f.takes(1, 2).number(0);
    int digits =
        f.size() == 1
            ? 0
            : Math.max(-400, Math.min(400, Invocation.integer(f.constant(1, Type.INTEGER))));
    Type from = operand.type();
    Type type =
        from.is(Kind.FLOAT)
            ? from
            : number(from.size() - from.scale() + 1, Math.max(0, Math.min(digits, from.scale())));
    return f.terms()
        .apply(
            f.name() + digits,
            type,
            List.of(operand),
            v -> {
              if (v[0] instanceof Double real) {
                return Double.isFinite(real)
                    ? BigDecimal.valueOf(real).setScale(digits, mode).doubleValue()
                    : real;
              }
              return Casts.fit(((BigDecimal) v[0]).setScale(digits, mode), type);
            });
  }
}
