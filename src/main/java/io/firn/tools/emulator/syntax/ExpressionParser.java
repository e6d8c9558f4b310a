package io.firn.tools.emulator.syntax;

import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Type;
import io.firn.tools.emulator.syntax.Expr.Call;
import io.firn.tools.emulator.syntax.Expr.Cast;
import io.firn.tools.emulator.syntax.Expr.Literal;
import io.firn.tools.emulator.syntax.SqlToken.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Reads expressions. Each method reads one level of precedence, the loosest first. */
public final class ExpressionParser {
  private final SqlTokens in;

  public ExpressionParser(SqlTokens in) {
    this.in = in;
  }

  public Expr expression() {
    return in.nested(() -> chain("OR", () -> chain("AND", this::negation)));
  }

  /** The expression after a keyword, if that keyword comes next. */
  public @Nullable Expr after(String keyword) {
    return in.accept(keyword) ? expression() : null;
  }

  List<Expr.Order> orderBy() {
    return in.accept("ORDER BY") ? in.list(this::order) : List.of();
  }

  private Expr.Order order() {
    Expr key = expression();
    boolean descending = in.acceptAny("ASC", "DESC").equals("DESC");
    String nulls = in.acceptAny("NULLS FIRST", "NULLS LAST");
    // Unless told otherwise, Snowflake sorts NULL as the highest value.
    return new Expr.Order(
        key, descending, nulls.isEmpty() ? descending : nulls.equals("NULLS FIRST"));
  }

  private Expr chain(String operator, Supplier<Expr> operand) {
    List<Expr> operands = new ArrayList<>();
    do {
      operands.add(operand.get());
    } while (in.accept(operator));
    return operands.size() == 1 ? operands.get(0) : new Call(operator, operands);
  }

  private Expr negation() {
    return in.accept("NOT") ? Call.of("NOT", in.nested(this::negation)) : comparison();
  }

  private Expr comparison() {
    Expr left = sum();
    String operator = in.acceptAny("=", "<>", "!=", "<", "<=", ">", ">=");
    if (!operator.isEmpty()) {
      in.refuse("ANY", "ALL", "SOME");
      return Call.of(operator.equals("!=") ? "<>" : operator, left, sum());
    }
    if (in.accept("IS")) {
      boolean not = in.accept("NOT");
      if (in.accept("DISTINCT FROM")) {
        return negated(!not, Call.of("EQUAL_NULL", left, sum()));
      }
      in.expect("NULL");
      return negated(not, Call.of("IS NULL", left));
    }
    for (String test : List.of("IN", "BETWEEN", "LIKE", "ILIKE", "RLIKE", "REGEXP")) {
      String found = in.acceptAny(test, "NOT " + test);
      if (!found.isEmpty()) {
        return negated(!found.equals(test), test(test, left));
      }
    }
    return left;
  }

  private Expr test(String test, Expr left) {
    if (test.equals("BETWEEN")) {
      Expr low = sum();
      in.expect("AND");
      return Call.of("AND", Call.of(">=", left, low), Call.of("<=", left, sum()));
    }
    if (test.equals("IN")) {
      if (in.seesQuery()) {
        return new Expr.In(left, new QueryParser(in).subquery());
      }
      List<Expr> operands = in.parenthesized(this::expression);
      operands.add(0, left);
      return new Call("IN", operands);
    }
    in.refuse("ANY", "ALL");
    Expr pattern = sum();
    return in.accept("ESCAPE") ? Call.of(test, left, pattern, sum()) : Call.of(test, left, pattern);
  }

  private static Expr negated(boolean not, Expr operand) {
    return not ? Call.of("NOT", operand) : operand;
  }

  /** An expression with no comparison in it, for where IN or NOT would end one. */
  public Expr sum() {
    Expr left = product();
    while (in.sees("+") || in.sees("-") || in.sees("||")) {
      String operator = in.next().text();
      boolean interval =
          !operator.equals("||") && in.peek(1).kind() == Kind.STRING && in.accept("INTERVAL");
      left = interval ? interval(left, operator) : Call.of(operator, left, product());
    }
    return left;
  }

  private Expr interval(Expr time, String sign) {
    Expr moved = time;
    for (String part : in.string().split(",", -1)) {
      String[] words = part.strip().split("\\s+", 2);
      Expr count =
          Call.of(
              sign,
              Literal.of(BigDecimal.ZERO),
              new Cast(Literal.of(words[0]), Type.INTEGER, false));
      moved = Call.of("DATEADD", Literal.of(words.length == 2 ? words[1] : "SECOND"), count, moved);
    }
    in.refuse("YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND");
    return moved;
  }

  private Expr product() {
    Expr left = signed();
    while (in.sees("*") || in.sees("/") || in.sees("%")) {
      String operator = in.next().text();
      left = Call.of(operator, left, signed());
    }
    return left;
  }

  private Expr signed() {
    if (in.accept("-")) {
      return Call.of("NEGATE", in.nested(this::signed));
    }
    in.accept("+");
    Expr value = primary();
    while (true) {
      if (in.accept("::")) {
        value = new Cast(value, TypeParser.read(in), false);
      } else if (in.accept("[")) {
        value = Call.of("GET", value, expression());
        in.expect("]");
      } else if (in.accept(":")
          || (value instanceof Call call && call.name().equals("GET") && in.accept("."))) {
        value = Call.of("GET", value, Literal.of(field()));
      } else {
        return value;
      }
    }
  }

  /** Unlike a column's name, a field's keeps its case. */
  private String field() {
    return in.peek(0).kind() == Kind.QUOTED ? in.next().text() : in.source(in.take(Kind.WORD));
  }

  private Expr primary() {
    SqlToken token = in.peek(0);
    return switch (token.kind()) {
      case NUMBER -> Literal.of(in.number());
      case STRING -> Literal.of(in.next().text());
      case BIND -> in.bound();
      case SYMBOL -> bracketed();
      default -> worded(token);
    };
  }

  private Expr bracketed() {
    if (in.sees("( SELECT") || in.sees("( WITH")) {
      return new Expr.Scalar(new QueryParser(in).subquery());
    }
    if (in.accept("[")) {
      List<Expr> elements = in.sees("]") ? List.of() : in.list(this::expression);
      in.expect("]");
      return new Call("ARRAY_CONSTRUCT", elements);
    }
    if (in.accept("{")) {
      List<Expr> pairs = new ArrayList<>();
      while (!in.sees("}") && (pairs.isEmpty() || in.accept(","))) {
        pairs.add(Literal.of(in.string()));
        in.expect(":");
        pairs.add(expression());
      }
      in.expect("}");
      return new Call("OBJECT_CONSTRUCT", pairs);
    }
    List<Expr> inner = in.parenthesized(this::expression);
    if (inner.size() > 1) {
      throw SqlError.unsupported("row values such as (a, b)");
    }
    return inner.get(0);
  }

  private Expr worded(SqlToken token) {
    if (in.accept("NULL")) {
      return Literal.NULL;
    }
    if (!in.acceptAny("TRUE", "FALSE").isEmpty()) {
      return new Literal(token.is("TRUE"), Type.BOOLEAN);
    }
    if (in.accept("CASE")) {
      return cases();
    }
    if (in.accept("EXISTS")) {
      return new Expr.Exists(new QueryParser(in).subquery());
    }
    if (!in.acceptAny("CAST (", "TRY_CAST (").isEmpty()) {
      Expr operand = expression();
      in.expect("AS");
      Expr cast = new Cast(operand, TypeParser.read(in), token.is("TRY_CAST"));
      in.expect(")");
      return cast;
    }
    if (token.kind() == Kind.WORD && in.peek(1).kind() == Kind.STRING) {
      in.refuse("INTERVAL");
      Type type = in.accept("X") ? Type.BINARY : TypeParser.read(in);
      return new Cast(Literal.of(in.string()), type, false);
    }
    if (token.kind() == Kind.WORD && in.peek(1).is("(") && !token.is("IDENTIFIER")) {
      return new CallParser(in, this).call();
    }
    String niladic =
        in.acceptAny("CURRENT_TIMESTAMP", "CURRENT_DATE", "CURRENT_TIME", "CURRENT_USER");
    return niladic.isEmpty() ? new Expr.Ref(in.name()) : Call.of(niladic);
  }

  /** Gives conditions and results in turn, and last the ELSE. */
  private Expr cases() {
    Expr subject = in.sees("WHEN") ? null : expression();
    List<Expr> operands = new ArrayList<>();
    do {
      in.expect("WHEN");
      operands.add(subject == null ? expression() : Call.of("=", subject, expression()));
      in.expect("THEN");
      operands.add(expression());
    } while (in.sees("WHEN"));
    operands.add(in.accept("ELSE") ? expression() : Literal.NULL);
    in.expect("END");
    return new Call("CASE", operands);
  }
}
