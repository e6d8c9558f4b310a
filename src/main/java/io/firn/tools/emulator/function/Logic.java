package io.firn.tools.emulator.function;

import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Type;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Comparisons, boolean operators and conditionals. */
final class Logic {
  private static final int MANY = Integer.MAX_VALUE;

  private Logic() {}

  static @Nullable Term compile(Invocation f) {
    Terms terms = f.terms();
    List<Term> all = f.arguments();
    return switch (f.name()) {
      case "AND", "OR" ->
          infix(f.name(), all.stream().map(term -> terms.cast(term, Type.BOOLEAN)).toList());
      case "NOT" -> truth("NOT " + f.takes(1).as(0, Type.BOOLEAN).sql());
      case "IS NULL" -> truth(f.get(0).sql() + " IS NULL");
      case "=", "<>" -> infix(f.name(), equatable(terms.keys(all, false)));
      case "<", "<=", ">", ">=" -> order(f.name(), terms.keys(all, true));
      case "EQUAL_NULL" -> infix("IS NOT DISTINCT FROM", terms.keys(f.takes(2).arguments(), false));
      case "IN" -> {
        List<Term> keys = equatable(terms.keys(all, false));
        yield truth(keys.get(0).sql() + " IN (" + Term.join(", ", keys.subList(1, f.size())) + ")");
      }
      case "CASE" -> cases(f);
      case "IFF" -> cases(f.takes(3));
      case "COALESCE" -> coalesce(f.takes(2, MANY));
      case "NVL", "IFNULL" -> coalesce(f.takes(2));
      case "NVL2" -> f.takes(3).call("IFF", f.call("IS NULL", f.get(0)), f.get(2), f.get(1));
      case "NULLIF" ->
          f.takes(2)
              .call(
                  "IFF", f.call("=", f.get(0), f.get(1)), Term.constant(null, Type.NULL), f.get(0));
      case "ZEROIFNULL" ->
          f.takes(1).call("NVL", f.number(0), Term.constant(BigDecimal.ZERO, Type.number(1, 0)));
      case "GREATEST", "LEAST" -> extreme(f.takes(1, MANY));
      default -> null;
    };
  }

  private static Term truth(String sql) {
    return new Term("(" + sql + ")", Type.BOOLEAN);
  }

  private static Term infix(String operator, List<Term> operands) {
    return truth(Term.join(" " + operator + " ", operands));
  }

  /**
   * DuckDB 2.0.0.1 on ARM gives wrong results when a comparison of two 128-bit decimal columns is
   * used as a value. It is right when the comparison filters rows, and for other types.
   */
  private static boolean miscompared(List<Term> operands) {
    return operands.stream()
            .filter(term -> !term.constant() && term.type().storage().startsWith("DECIMAL"))
            .count()
        > 1;
  }

  /** The operands have one type, so equal values have equal text, and joins can still hash it. */
  private static List<Term> equatable(List<Term> operands) {
    return miscompared(operands)
        ? operands.stream().map(term -> Term.stored(term.sql(), Type.VARCHAR)).toList()
        : operands;
  }

  private static Term order(String operator, List<Term> operands) {
    Term plain = infix(operator, operands);
    return miscompared(operands)
        ? truth("CASE WHEN %1$s THEN true WHEN NOT %1$s THEN false END".formatted(plain.sql()))
        : plain;
  }

  private static Term cases(Invocation f) {
    int last = f.size() - 1;
    Type type =
        Terms.common(
            IntStream.rangeClosed(0, last)
                .filter(i -> i % 2 == 1 || i == last)
                .mapToObj(f::get)
                .toList());
    StringBuilder sql = new StringBuilder("(CASE");
    for (int i = 0; i < last; i += 2) {
      sql.append(" WHEN " + f.as(i, Type.BOOLEAN).sql() + " THEN " + f.as(i + 1, type).sql());
    }
    return new Term(sql + " ELSE " + f.as(last, type).sql() + " END)", type);
  }

  private static Term coalesce(Invocation f) {
    List<Term> operands = f.terms().unify(f.arguments());
    return new Term("coalesce(" + Term.join(", ", operands) + ")", operands.get(0).type());
  }

  /** DuckDB's functions skip NULL; Snowflake's return it. */
  private static Term extreme(Invocation f) {
    List<Term> operands = f.terms().unify(f.arguments());
    Type type = operands.get(0).type();
    if (type.semiStructured()) {
      throw SqlError.unsupported(f.name() + " of " + type);
    }
    return new Term(
        "(CASE WHEN %s IS NOT NULL THEN %s(%s) END)"
            .formatted(
                Term.join(" IS NOT NULL AND ", operands), f.name(), Term.join(", ", operands)),
        type);
  }
}
