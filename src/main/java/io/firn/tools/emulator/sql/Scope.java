package io.firn.tools.emulator.sql;

import io.firn.tools.emulator.function.Term;
import io.firn.tools.emulator.store.Name;
import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.syntax.Expr;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The names that an expression can use. */
final class Scope {
  /**
   * A column of the FROM clause.
   *
   * @param table the parts of its table's name or alias
   * @param merged whether USING has put another in its place, so that it needs its table's name
   */
  record Field(List<String> table, String name, Term term, boolean merged) {
    boolean under(List<String> qualifier) {
      int extra = table.size() - qualifier.size();
      return qualifier.isEmpty()
          ? !merged
          : extra >= 0 && table.subList(extra, table.size()).equals(qualifier);
    }
  }

  final List<Field> fields;
  final Map<String, Relation> commonTables = new HashMap<>();
  private final Map<String, Term> aliases = new HashMap<>();
  private final @Nullable Scope outer;

  Scope(@Nullable Scope outer, List<Field> fields) {
    this.outer = outer;
    this.fields = fields;
    if (outer != null) {
      commonTables.putAll(outer.commonTables);
    }
  }

  static Scope empty() {
    return new Scope(null, List.of());
  }

  /** Lets later clauses use a selected value by its name, where no column has that name. */
  void alias(String name, Term term) {
    aliases.putIfAbsent(name, term);
  }

  Term resolve(List<String> parts) {
    String name = parts.get(parts.size() - 1);
    List<Field> candidates = under(parts.subList(0, parts.size() - 1));
    List<Field> found = candidates.stream().filter(field -> field.name().equals(name)).toList();
    if (found.size() > 1) {
      throw SqlError.compilation(2028, "42601", "ambiguous column name '" + name + "'");
    }
    if (found.size() == 1) {
      return found.get(0).term();
    }
    if (name.matches("\\$[1-9]\\d{0,5}")
        && Integer.parseInt(name.substring(1)) <= candidates.size()) {
      return candidates.get(Integer.parseInt(name.substring(1)) - 1).term();
    }
    Term aliased = parts.size() == 1 ? aliases.get(name) : null;
    if (aliased != null) {
      return aliased;
    }
    if (outer == null) {
      throw invalid(parts);
    }
    return outer.resolve(parts);
  }

  List<Field> expand(Expr.Star star) {
    List<Field> all = under(star.qualifier());
    if (all.isEmpty()) {
      throw star.qualifier().isEmpty()
          ? SqlError.unsupported("* without FROM")
          : SqlError.missing("Object", new Name(star.qualifier()));
    }
    for (String excluded : star.excluded()) {
      if (all.stream().noneMatch(field -> field.name().equals(excluded))) {
        throw invalid(List.of(excluded));
      }
    }
    return all.stream().filter(field -> !star.excluded().contains(field.name())).toList();
  }

  static SqlError invalid(List<String> name) {
    return SqlError.compilation(904, "42000", "invalid identifier '" + new Name(name) + "'");
  }

  private List<Field> under(List<String> qualifier) {
    return fields.stream().filter(field -> field.under(qualifier)).toList();
  }
}
