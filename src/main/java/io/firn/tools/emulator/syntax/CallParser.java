package io.firn.tools.emulator.syntax;

import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.syntax.Expr.Call;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/** Reads a function call, with its DISTINCT, WITHIN GROUP and OVER. */
final class CallParser {
  private static final Set<String> DATE_PART_FIRST =
      Set.of(
          "DATEADD TIMEADD TIMESTAMPADD DATEDIFF TIMEDIFF TIMESTAMPDIFF DATE_TRUNC DATE_PART EXTRACT"
              .split(" "));

  private final SqlTokens in;
  private final ExpressionParser expressions;

  CallParser(SqlTokens in, ExpressionParser expressions) {
    this.in = in;
    this.expressions = expressions;
  }

  Call call() {
    String name = in.word();
    in.expect("(");
    boolean distinct = in.accept("DISTINCT");
    List<Expr> arguments = new ArrayList<>();
    if (DATE_PART_FIRST.contains(name)) {
      arguments.add(Expr.Literal.of(in.setting()));
      in.expect(name.equals("EXTRACT") && in.sees("FROM") ? "FROM" : ",");
    } else if (name.equals("POSITION")) {
      arguments.add(expressions.sum());
      in.expect(in.sees("IN") ? "IN" : ",");
    }
    if (!in.sees(")")) {
      arguments.addAll(in.list(() -> new QueryParser(in).starOrExpression()));
    }
    in.expect(")");
    boolean ignoreNulls = in.acceptAny("IGNORE NULLS", "RESPECT NULLS").equals("IGNORE NULLS");
    List<Expr.Order> withinGroup = List.of();
    if (in.accept("WITHIN GROUP (")) {
      withinGroup = expressions.orderBy();
      in.expect(")");
    }
    Expr.Window window = in.accept("OVER") ? window() : null;
    return new Call(
        name, arguments, new Expr.Modifiers(distinct, ignoreNulls, withinGroup, window));
  }

  private Expr.Window window() {
    in.expect("(");
    List<Expr> partition = in.accept("PARTITION BY") ? in.list(expressions::expression) : List.of();
    List<Expr.Order> order = expressions.orderBy();
    String frame = order.isEmpty() ? "" : in.acceptAny("ROWS", "RANGE");
    if (!frame.isEmpty()) {
      boolean rows = frame.equals("ROWS");
      if (in.accept("BETWEEN")) {
        frame += " BETWEEN " + bound(rows);
        in.expect("AND");
        frame += " AND";
      }
      frame += " " + bound(rows);
    }
    in.expect(")");
    return new Expr.Window(partition, order, frame);
  }

  private String bound(boolean rows) {
    String bound = in.acceptAny("CURRENT ROW", "UNBOUNDED PRECEDING", "UNBOUNDED FOLLOWING");
    if (!bound.isEmpty()) {
      return bound;
    }
    if (!rows) {
      throw SqlError.unsupported("RANGE frames with an offset");
    }
    int count = in.integer();
    String direction = in.sees("PRECEDING") ? "PRECEDING" : "FOLLOWING";
    in.expect(direction);
    return count + " " + direction;
  }
}
