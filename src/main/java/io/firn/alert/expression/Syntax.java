package io.firn.alert.expression;

import dev.cel.common.CelIssue;
import dev.cel.common.CelMutableAst;
import dev.cel.common.CelValidationException;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.ast.CelMutableExpr;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** Parses an expression, and answers questions about its tree as it was written. */
final class Syntax {
  /** The parser numbers its nodes from 1, and {@link Rewrite} numbers its own far above these. */
  static final long FIRST_LET_ID = 1L << 24;

  private static final int MAX_QUOTED = 200;
  private static final Set<String> CONDITIONS =
      Set.of(
          "_==_ _!=_ _<_ _<=_ _>_ _>=_ @in _&&_ _||_ !_ contains startsWith endsWith matches inRange isIp"
              .split(" "));

  private Syntax() {}

  /** Throws IllegalArgumentException, with a message for the rule's author. */
  static CelMutableAst parse(String source) {
    try {
      return CelMutableAst.fromCelAst(Language.CEL.parse(source).getAst());
    } catch (CelValidationException e) {
      throw explain(source, e);
    }
  }

  static IllegalArgumentException explain(String source, CelValidationException e) {
    CelIssue issue = e.getErrors().get(0);
    int line = issue.getSourceLocation().getLine();
    int column = issue.getSourceLocation().getColumn();
    int stumbled =
        source
            .lines()
            .skip(Math.max(0, line - 1))
            .findFirst()
            .orElse("")
            .codePoints()
            .skip(Math.max(0, column))
            .findFirst()
            .orElse(0);
    // Text pasted from a document has spaces and quotes that only look like the plain ones.
    String fault =
        stumbled > '~' && line > 0
            ? "a " + Character.getName(stumbled) + " can stand only inside plain quotes"
            : Values.cut(issue.getMessage(), 2 * MAX_QUOTED);
    String place =
        line < 1 ? "" : " at character " + (column + 1) + (line > 1 ? " of its line " + line : "");
    // CEL's exception quotes the whole source, so it is not kept as the cause.
    return new IllegalArgumentException(
        "Cannot read %s%s: %s. Expressions are CEL (==, &&, ||, 'text', r'text with a backslash') over value, key, headers, topic, partition, offset and timestamp."
            .formatted(quote(source), place, fault));
  }

  /** An expression's text for a message, cut short so that the message's reason is seen. */
  static String quote(String source) {
    return "`" + Values.cut(source, MAX_QUOTED) + "`";
  }

  /** Whether it is a test, which is false and not missing when a field that it reads is missing. */
  static boolean isCondition(CelMutableExpr expr) {
    if (expr.getKind() == Kind.COMPREHENSION) {
      // The loops of filter and map start from an empty list.
      return expr.comprehension().accuInit().getKind() == Kind.CONSTANT;
    }
    return expr.getKind() == Kind.CALL && CONDITIONS.contains(expr.call().function());
  }

  static boolean isVariable(CelMutableExpr expr, String name) {
    return expr.getKind() == Kind.IDENT && expr.ident().name().equals(name);
  }

  static boolean isConstant(CelMutableExpr expr, CelConstant.Kind kind) {
    return expr.getKind() == Kind.CONSTANT && expr.constant().getKind() == kind;
  }

  static boolean isText(CelMutableExpr expr) {
    return isConstant(expr, CelConstant.Kind.STRING_VALUE);
  }

  static boolean mentions(CelMutableExpr expr, String variable) {
    return isVariable(expr, variable)
        || children(expr).stream().anyMatch(child -> mentions(child, variable));
  }

  /** Those that the author wrote. A call's target comes before its arguments. */
  static List<CelMutableExpr> children(CelMutableExpr expr) {
    return switch (expr.getKind()) {
      case SELECT -> List.of(expr.select().operand());
      case CALL ->
          Stream.concat(expr.call().target().stream(), expr.call().args().stream()).toList();
      case COMPREHENSION ->
          List.of(expr.comprehension().iterRange(), expr.comprehension().loopStep());
      case LIST -> expr.list().elements();
      case MAP ->
          expr.map().entries().stream().flatMap(e -> Stream.of(e.key(), e.value())).toList();
      default -> List.of();
    };
  }

  /** Gives the node the other's content, so that its parent need not be known. */
  static void replace(CelMutableExpr expr, CelMutableExpr other) {
    switch (other.getKind()) {
      case CONSTANT -> expr.setConstant(other.constant());
      case IDENT -> expr.setIdent(other.ident());
      case SELECT -> expr.setSelect(other.select());
      case CALL -> expr.setCall(other.call());
      case LIST -> expr.setList(other.list());
      case MAP -> expr.setMap(other.map());
      case STRUCT -> expr.setStruct(other.struct());
      case COMPREHENSION -> expr.setComprehension(other.comprehension());
      case NOT_SET -> throw new IllegalStateException();
    }
  }
}
