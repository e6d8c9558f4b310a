package io.firn.alert.expression;

import dev.cel.common.CelMutableAst;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.ast.CelMutableExpr;
import io.firn.common.Spelling;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a rule's expressions may name besides the record and the window.
 *
 * @param lets the text of each named subexpression
 * @param lists null in the detector, which compiles a test of a list and never runs it
 */
public record Definitions(Map<String, String> lets, @Nullable Map<String, NamedList> lists) {
  public static final Definitions NONE = new Definitions(Map.of(), Map.of());
  static final String LISTS = "lists";

  private static final int MAX_NODES = 20_000;
  private static final int MAX_DEPTH = 150;

  /** The words that CEL reserves, and its types. */
  private static final Set<String> KEYWORDS =
      Set.of(
          ("as break const continue else false for function if import in let loop namespace null"
                  + " package return true var void while bool bytes double dyn int list map"
                  + " null_type string type uint")
              .split(" "));

  /** Throws IllegalArgumentException unless a let may have this name. */
  public static void checkLet(String name) {
    if (!name.matches("[A-Za-z][A-Za-z0-9_]{0,99}")) {
      throw new IllegalArgumentException("A name is a letter, and then letters, digits and _.");
    }
    if (isBuiltIn(name) || KEYWORDS.contains(name)) {
      throw new IllegalArgumentException("'" + name + "' already has a meaning. Use another name.");
    }
  }

  private static boolean isBuiltIn(String name) {
    return Language.VARIABLES.containsKey(name) || name.equals(LISTS);
  }

  /** Throws IllegalArgumentException if there is no such list. */
  Predicate<String> list(String name) {
    if (lists == null) {
      return text -> {
        throw new RuleError("the detector has no lists");
      };
    }
    NamedList list = lists.get(name);
    if (list == null) {
      throw new IllegalArgumentException(
          "There is no list named %s. %s"
              .formatted(
                  Values.cut(name, 100),
                  lists.keySet().stream()
                      .filter(name::equalsIgnoreCase)
                      .findFirst()
                      .or(() -> Spelling.guess(name, lists.keySet()))
                      .map(other -> "Did you mean " + other + "?")
                      .orElse("Define it in one of this transform's rule files.")));
    }
    return list::contains;
  }

  /** Puts each let's expression in place of its name, and returns the lets that were used. */
  SortedMap<String, String> expand(CelMutableExpr root) {
    Expansion expansion = new Expansion();
    expansion.visit(root, 0);
    return expansion.used;
  }

  private final class Expansion {
    private final SortedMap<String, String> used = new TreeMap<>();
    private final Deque<String> open = new ArrayDeque<>();
    private final Map<String, CelMutableAst> parsed = new TreeMap<>();
    private int nodes;

    void visit(CelMutableExpr expr, int depth) {
      if (!open.isEmpty()) {
        // Twenty lets that each use the one before twice would make a million nodes.
        if (++nodes > MAX_NODES || depth > MAX_DEPTH) {
          throw new IllegalArgumentException(
              "With each let written out, it is over %d terms long or %d deep."
                  .formatted(MAX_NODES, MAX_DEPTH));
        }
        expr.setId(Syntax.FIRST_LET_ID + nodes);
      }
      String name = expr.getKind() == Kind.IDENT ? expr.ident().name() : "";
      String text = lets.get(name);
      if (text != null && !name.isEmpty()) {
        if (open.contains(name)) {
          throw new IllegalArgumentException("The let " + name + " is defined by itself.");
        }
        used.put(name, text);
        CelMutableAst ast = parsed.computeIfAbsent(name, unused -> Syntax.parse(text));
        Syntax.replace(expr, CelMutableExpr.newInstance(ast.expr()));
        open.push(name);
        visit(expr, depth + 1);
        open.pop();
        return;
      }
      String variable = expr.getKind() == Kind.COMPREHENSION ? expr.comprehension().iterVar() : "";
      if (isBuiltIn(variable) || (!variable.isEmpty() && lets.containsKey(variable))) {
        throw new IllegalArgumentException(
            "'" + variable + "' already has a meaning. Give the loop's variable another name.");
      }
      Syntax.children(expr).forEach(child -> visit(child, depth + 1));
    }
  }
}
