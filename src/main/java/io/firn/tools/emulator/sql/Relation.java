package io.firn.tools.emulator.sql;

import static java.util.stream.Collectors.joining;

import io.firn.tools.emulator.function.Term;
import io.firn.tools.emulator.sql.Plan.Heading;
import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.StoredColumn;
import io.firn.tools.emulator.store.Table;
import io.firn.tools.emulator.store.Type;
import java.math.BigDecimal;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A compiled query: DuckDB SQL whose columns are c1, c2 and so on. */
record Relation(String sql, List<Heading> columns) {
  static Relation of(Table table) {
    List<Term> values =
        table.columns().stream()
            .map(column -> new Term("t." + column.storage(), column.type()))
            .toList();
    return select(
        "",
        table.columns().stream().map(StoredColumn::name).toList(),
        values,
        " FROM " + table.storage() + " t");
  }

  static Relation select(String modifier, List<String> names, List<Term> values, String clauses) {
    String list =
        IntStream.range(0, values.size())
            .mapToObj(i -> values.get(i).sql() + " AS c" + (i + 1))
            .collect(joining(", "));
    return new Relation(
        "SELECT " + modifier + list + clauses,
        IntStream.range(0, values.size())
            .mapToObj(i -> new Heading(names.get(i), values.get(i).type()))
            .toList());
  }

  /**
   * A relation of rows held in Java. DuckDB fetches each cell by number, which is much faster than
   * parsing it from SQL.
   */
  static Relation of(Context context, List<Heading> columns, List<@Nullable Object[]> rows) {
    String alias = context.alias();
    Term number = Term.stored(alias + ".i", Type.INTEGER);
    List<Term> values =
        IntStream.range(0, columns.size())
            .mapToObj(
                c ->
                    context.terms.apply(
                        alias + "." + c,
                        columns.get(c).type(),
                        List.of(number),
                        v -> rows.get(((BigDecimal) v[0]).intValue())[c]))
            .toList();
    return select(
        "",
        columns.stream().map(Heading::name).toList(),
        values,
        " FROM range(" + rows.size() + ") " + alias + "(i)");
  }

  List<String> names() {
    return columns.stream().map(Heading::name).toList();
  }

  /** The columns, as seen from a query that has this one in its FROM clause. */
  List<Term> terms(String alias) {
    return IntStream.range(0, columns.size())
        .mapToObj(i -> new Term(alias + ".c" + (i + 1), columns.get(i).type()))
        .toList();
  }

  String as(String alias) {
    return "(" + sql + ") " + alias;
  }

  /** With other names for the first columns. */
  Relation named(List<String> names) {
    if (names.size() > columns.size()) {
      throw SqlError.compilation(2026, "42601", "Invalid column definition list");
    }
    return new Relation(
        sql,
        IntStream.range(0, columns.size())
            .mapToObj(
                i ->
                    i < names.size()
                        ? new Heading(names.get(i), columns.get(i).type())
                        : columns.get(i))
            .toList());
  }
}
