package io.firn.alert.expression;

import dev.cel.common.ast.CelExpr;
import dev.cel.common.navigation.CelNavigableExpr;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How a result can move when the window gains a record. False counts as less than true. */
enum Trend {
  CONSTANT,
  RISING,
  FALLING,
  EITHER;

  /** Whatever this does not recognise is EITHER, which is always safe. */
  static Trend of(CelExpr expr, Map<String, FieldPath> variables) {
    if (expr.getKind() == CelExpr.ExprKind.Kind.IDENT) {
      return ofVariable(variables.get(expr.ident().name()));
    }
    List<Trend> parts =
        CelNavigableExpr.fromExpr(expr).children().map(part -> of(part.expr(), variables)).toList();
    if (parts.stream().allMatch(part -> part == CONSTANT)) {
      return CONSTANT;
    }
    return switch (expr.callOrDefault().function()) {
      case Language.NOT -> parts.get(0).reversed();
      case Language.IS_TRUE -> parts.get(0);
      case "_&&_", "_||_", "_+_" -> parts.get(0).plus(parts.get(1));
      case "_>_", "_>=_", "_-_" -> parts.get(0).plus(parts.get(1).reversed());
      case "_<_", "_<=_" -> parts.get(0).reversed().plus(parts.get(1));
      default -> EITHER;
    };
  }

  private static Trend ofVariable(@Nullable FieldPath path) {
    if (path == null || !path.isWindow()) {
      return CONSTANT;
    }
    return switch (path.figure()) {
      case "count", "distinct", "max", "previous.count", "previous.distinct" -> RISING;
      case "min" -> FALLING;
      default -> EITHER;
    };
  }

  private Trend reversed() {
    return switch (this) {
      case RISING -> FALLING;
      case FALLING -> RISING;
      case CONSTANT, EITHER -> this;
    };
  }

  private Trend plus(Trend other) {
    if (this == CONSTANT || this == other) {
      return other;
    }
    return other == CONSTANT ? this : EITHER;
  }
}
