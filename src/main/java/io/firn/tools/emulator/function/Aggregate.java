package io.firn.tools.emulator.function;

import io.firn.tools.emulator.store.CanonicalJson;
import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Type;
import io.firn.tools.emulator.store.Type.Kind;
import io.firn.tools.emulator.syntax.Expr;
import java.math.BigDecimal;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One call of an aggregate or window function.
 *
 * @param withinGroup DuckDB's ORDER BY for the values, or empty
 * @param over DuckDB's window specification, if there is one
 */
public record Aggregate(
    Invocation f, Expr.Modifiers modifiers, String withinGroup, @Nullable String over) {
  private static final Type COUNT = Type.number(18, 0);
  private static final Set<String> NAMES =
      Set.of(
          ("COUNT COUNT_IF SUM AVG MIN MAX ANY_VALUE MIN_BY MAX_BY LISTAGG ARRAY_AGG OBJECT_AGG"
                  + " BOOLAND_AGG BOOLOR_AGG MEDIAN STDDEV STDDEV_SAMP STDDEV_POP ROW_NUMBER RANK DENSE_RANK"
                  + " NTILE LAG LEAD FIRST_VALUE LAST_VALUE")
              .split(" "));

  public static boolean named(String name) {
    return NAMES.contains(name);
  }

  public Term compile() {
    String name = f.name();
    return switch (name) {
      case "COUNT" -> count();
      case "COUNT_IF" ->
          call(
              "sum",
              COUNT,
              "CAST(coalesce(" + f.takes(1).as(0, Type.BOOLEAN).sql() + ", false) AS INTEGER)");
      case "SUM" -> sum();
      case "AVG" ->
          f.call(
              "/",
              sum(),
              f.call(
                  "NULLIF",
                  call("count", COUNT, summand().sql()),
                  Term.constant(BigDecimal.ZERO, COUNT)));
      case "MIN", "MAX" -> {
        Term value = f.takes(1).get(0);
        yield value.type().semiStructured()
            ? extremeBy(value)
            : call(name, value.type(), value.sql());
      }
      case "MIN_BY", "MAX_BY" -> extremeBy(f.takes(2).get(1));
      case "ANY_VALUE" -> call("any_value", f.takes(1).get(0).type(), f.get(0).sql());
      case "BOOLAND_AGG", "BOOLOR_AGG" ->
          call(
              name.equals("BOOLOR_AGG") ? "bool_or" : "bool_and",
              Type.BOOLEAN,
              f.takes(1).as(0, Type.BOOLEAN).sql());
      case "STDDEV", "STDDEV_SAMP", "STDDEV_POP" ->
          call(name, Type.FLOAT, f.takes(1).as(0, Type.FLOAT).sql());
      case "MEDIAN" -> {
        Type from = summand().type();
        Type type = from.is(Kind.FLOAT) ? from : Type.number(38, Math.min(from.scale() + 3, 37));
        yield call("median", type, f.as(0, type).sql());
      }
      case "LISTAGG" ->
          new Term(
              joined(
                  f.takes(1, 2).text(0).sql(),
                  f.size() == 2 ? (String) f.constant(1, Type.VARCHAR) : ""),
              Type.VARCHAR);
      case "ARRAY_AGG" ->
          new Term(
              "('[' || " + joined(f.takes(1).as(0, Type.VARIANT).sql(), ",") + " || ']')",
              Type.ARRAY);
      case "OBJECT_AGG" -> {
        String pair =
            f.takes(2).terms().cast(f.text(0), Type.VARIANT).sql()
                + " || ':' || "
                + f.json(1).sql();
        yield f.apply(
            Type.OBJECT,
            v -> CanonicalJson.canonical("{" + v[0] + "}"),
            new Term(joined(pair, ","), Type.VARCHAR));
      }
      default -> ranking();
    };
  }

  private Term count() {
    if (f.size() == 0) {
      return call("count", COUNT, "*");
    }
    List<Term> keys = f.arguments().stream().map(term -> f.terms().key(term, false)).toList();
    return call(
        "count",
        COUNT,
        keys.size() == 1
            ? keys.get(0).sql()
            : "CASE WHEN %s IS NOT NULL THEN row(%s) END"
                .formatted(Term.join(" IS NOT NULL AND ", keys), Term.join(", ", keys)));
  }

  private Term summand() {
    return f.takes(1).get(0).type().is(Kind.VARCHAR) ? f.as(0, Type.FLOAT) : f.number(0);
  }

  private Term sum() {
    Type type = summand().type();
    return call(
        "sum",
        type.is(Kind.FLOAT) ? type : Type.number(Math.min(38, type.size() + 12), type.scale()),
        summand().sql());
  }

  private Term extremeBy(Term key) {
    String function = f.name().startsWith("MIN") ? "arg_min_null" : "arg_max_null";
    return call(function, f.get(0).type(), f.get(0).sql() + ", " + f.terms().key(key, true).sql());
  }

  private String joined(String text, String separator) {
    // DuckDB would want the values of a DISTINCT sorted by themselves, and not by their sort keys.
    String list = "list(" + text + withinGroup + ")" + window();
    if (modifiers.distinct()) {
      list = "list_filter(%s, lambda x, i: list_position(%1$s, x) = i)".formatted(list);
    }
    return "coalesce(list_aggregate(%s, 'string_agg', %s), '')"
        .formatted(list, Term.constant(separator, Type.VARCHAR).sql());
  }

  private Term ranking() {
    Expr.Window window = modifiers.window();
    String name = f.name();
    if (window == null || window.order().isEmpty()) {
      throw SqlError.compilation(
          2061,
          "42601",
          "Window function type [" + name + "] requires ORDER BY in window specification.");
    }
    String nulls = modifiers.ignoreNulls() ? " IGNORE NULLS" : "";
    return switch (name) {
      case "NTILE" -> call(name, COUNT, f.takes(1).constant(0, COUNT).toString());
      case "LAG", "LEAD" -> {
        Term absent = f.takes(1, 3).size() == 3 ? f.get(2) : Term.constant(null, Type.NULL);
        List<Term> values = f.terms().unify(List.of(f.get(0), absent));
        Object offset = f.size() == 1 ? 1 : f.constant(1, COUNT);
        yield call(name, values.get(0).type(), Term.join(", " + offset + ", ", values) + nulls);
      }
      case "FIRST_VALUE", "LAST_VALUE" -> {
        // Unlike the standard, Snowflake looks at the whole partition unless told otherwise.
        String frame =
            window.frame().isEmpty()
                ? " ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING"
                : "";
        yield new Aggregate(f, modifiers, "", over + frame)
            .call(name, f.takes(1).get(0).type(), f.get(0).sql() + nulls);
      }
      default -> call(f.takes(0).name(), COUNT, "");
    };
  }

  private Term call(String function, Type type, String arguments) {
    if (!withinGroup.isEmpty()) {
      throw SqlError.compilation(
          2011, "42601", "Function " + f.name() + " does not support WITHIN GROUP clause.");
    }
    return Term.stored(
        function + "(" + (modifiers.distinct() ? "DISTINCT " : "") + arguments + ")" + window(),
        type);
  }

  private String window() {
    return over == null ? "" : " OVER (" + over + ")";
  }
}
