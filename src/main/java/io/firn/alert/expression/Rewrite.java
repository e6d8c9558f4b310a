package io.firn.alert.expression;

import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelMutableAst;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.ast.CelMutableExpr;
import dev.cel.common.ast.CelMutableExpr.CelMutableCall;
import dev.cel.common.ast.CelMutableExpr.CelMutableComprehension;
import dev.cel.common.ast.CelMutableExpr.CelMutableIdent;
import dev.cel.common.ast.CelMutableExpr.CelMutableSelect;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Takes field access out of CEL's hands. Each path into the record becomes a variable of its own,
 * so only the fields that a rule names are ever converted, and any other access becomes a function
 * that answers {@link Language#MISSING} where CEL would throw.
 */
final class Rewrite {
  private final Map<String, FieldPath> variables = new LinkedHashMap<>();
  private final CelMutableAst ast;
  private long nextId = Integer.MAX_VALUE;

  Rewrite(CelAbstractSyntaxTree parsed) {
    ast = CelMutableAst.fromCelAst(parsed);
    visit(ast.expr());
  }

  CelAbstractSyntaxTree ast() {
    return ast.toParsedAst(true);
  }

  Map<String, FieldPath> variables() {
    return variables;
  }

  /** The path, if the expression is nothing else. */
  @Nullable FieldPath wholePath() {
    return ast.expr().getKind() == Kind.IDENT ? variables.get(ast.expr().ident().name()) : null;
  }

  private void visit(CelMutableExpr expr) {
    FieldPath path = path(expr);
    if (path != null) {
      String name = "@" + variables.size();
      variables.put(name, path);
      expr.setIdent(CelMutableIdent.create(name));
      return;
    }
    switch (expr.getKind()) {
      case SELECT -> visitSelect(expr, expr.select());
      case CALL -> visitCall(expr, expr.call());
      case COMPREHENSION -> visitLoop(expr.comprehension());
      case LIST -> expr.list().elements().forEach(this::visit);
      case MAP ->
          expr.map()
              .entries()
              .forEach(
                  entry -> {
                    visit(entry.key());
                    visit(entry.value());
                  });
      default -> {}
    }
  }

  private void visitSelect(CelMutableExpr expr, CelMutableSelect select) {
    if (select.testOnly()) {
      select.setTestOnly(false);
      CelMutableExpr field = CelMutableExpr.ofSelect(nextId++, select);
      visit(field);
      expr.setCall(CelMutableCall.create(Language.PRESENT, field));
    } else {
      visit(select.operand());
      var name = CelMutableExpr.ofConstant(nextId++, CelConstant.ofValue(select.field()));
      expr.setCall(CelMutableCall.create(Language.CHILD, select.operand(), name));
    }
  }

  private void visitCall(CelMutableExpr expr, CelMutableCall call) {
    List<CelMutableExpr> args = call.args();
    call.target().ifPresent(this::visit);
    args.forEach(this::visit);
    switch (call.function()) {
      case "_[_]" -> call.setFunction(Language.CHILD);
      case "_?_:_" -> call.setArg(0, call(Language.IS_TRUE, args.get(0)));
      case "_==_", "_!=_" -> {
        if (isNull(args.get(0)) || isNull(args.get(1))) {
          CelMutableExpr other = args.get(isNull(args.get(0)) ? 1 : 0);
          expr.setCall(
              call.function().equals("_!=_")
                  ? CelMutableCall.create(Language.PRESENT, other)
                  : CelMutableCall.create("!_", call(Language.PRESENT, other)));
        } else if (isLiteral(args.get(1))) {
          guard(call, 0);
        } else if (isLiteral(args.get(0))) {
          guard(call, 1);
        }
      }
      case "@in" -> {
        if (isLiteral(args.get(1))) {
          guard(call, 0);
        }
      }
      case "matches", "timestamp", "duration" -> {
        if (!args.isEmpty() && isText(args.get(args.size() - 1))) {
          Language.tryOut(call.function(), args.get(args.size() - 1).constant().stringValue());
        }
      }
      default -> {}
    }
  }

  /** Has one side of a comparison checked against the other, which is a literal. */
  private void guard(CelMutableCall comparison, int side) {
    CelMutableExpr literal = CelMutableExpr.newInstance(comparison.args().get(1 - side));
    comparison.setArg(
        side,
        CelMutableExpr.ofCall(
            nextId++,
            CelMutableCall.create(Language.COMPARABLE, comparison.args().get(side), literal)));
  }

  private void visitLoop(CelMutableComprehension loop) {
    if (Language.VARIABLES.containsKey(loop.iterVar())) {
      throw new IllegalArgumentException(
          "'" + loop.iterVar() + "' already has a meaning. Give the loop's variable another name.");
    }
    visit(loop.iterRange());
    visit(loop.loopStep());
  }

  private CelMutableExpr call(String function, CelMutableExpr argument) {
    return CelMutableExpr.ofCall(nextId++, CelMutableCall.create(function, argument));
  }

  private static boolean isLiteral(CelMutableExpr expr) {
    return expr.getKind() == Kind.CONSTANT
        || (expr.getKind() == Kind.LIST
            && expr.list().elements().stream().allMatch(Rewrite::isLiteral));
  }

  private static boolean isText(CelMutableExpr expr) {
    return expr.getKind() == Kind.CONSTANT
        && expr.constant().getKind() == CelConstant.Kind.STRING_VALUE;
  }

  private static boolean isNull(CelMutableExpr expr) {
    return expr.getKind() == Kind.CONSTANT
        && expr.constant().getKind() == CelConstant.Kind.NULL_VALUE;
  }

  private static @Nullable FieldPath path(CelMutableExpr expr) {
    if (expr.getKind() == Kind.IDENT && Language.VARIABLES.containsKey(expr.ident().name())) {
      return new FieldPath(expr.ident().name(), List.of());
    }
    if (expr.getKind() == Kind.SELECT && !expr.select().testOnly()) {
      return child(expr.select().operand(), expr.select().field());
    }
    if (expr.getKind() == Kind.CALL
        && expr.call().function().equals("_[_]")
        && expr.call().args().get(1).getKind() == Kind.CONSTANT) {
      CelConstant index = expr.call().args().get(1).constant();
      return switch (index.getKind()) {
        case STRING_VALUE -> child(expr.call().args().get(0), index.stringValue());
        case INT64_VALUE -> child(expr.call().args().get(0), index.int64Value());
        default -> null;
      };
    }
    return null;
  }

  private static @Nullable FieldPath child(CelMutableExpr parent, Object step) {
    FieldPath path = path(parent);
    return path == null ? null : path.then(step);
  }
}
