package io.firn.tools.emulator.sql;

import io.firn.tools.emulator.access.Securable.Kind;
import io.firn.tools.emulator.function.Term;
import io.firn.tools.emulator.sql.Plan.Heading;
import io.firn.tools.emulator.sql.Scope.Field;
import io.firn.tools.emulator.sql.Sources.From;
import io.firn.tools.emulator.store.Name;
import io.firn.tools.emulator.store.StoredColumn;
import io.firn.tools.emulator.store.Table;
import io.firn.tools.emulator.store.Transaction;
import io.firn.tools.emulator.store.Type;
import io.firn.tools.emulator.syntax.Expr;
import io.firn.tools.emulator.syntax.ExpressionParser;
import io.firn.tools.emulator.syntax.QueryParser;
import io.firn.tools.emulator.syntax.SqlTokens;
import java.math.BigDecimal;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** INSERT, UPDATE, DELETE, TRUNCATE and MERGE. Each method starts after the statement's verb. */
final class Changes {
  private final Context context;
  private final SqlTokens in;
  private final ExpressionParser parser;
  private final Sources sources;
  private final Assignments writes;

  Changes(Context context, SqlTokens in) {
    this.context = context;
    this.in = in;
    this.writes = new Assignments(context);
    this.parser = new ExpressionParser(in);
    this.sources = new Sources(context, Scope.empty());
  }

  Plan insert() {
    in.refuse("OVERWRITE", "ALL", "FIRST");
    in.expect("INTO");
    Table table = target("INSERT");
    List<StoredColumn> columns = listed(table);
    Relation rows;
    if (in.accept("VALUES")) {
      rows =
          sources.values(
              in.batch(new QueryParser(in)::rows),
              (index, terms) ->
                  index < columns.size()
                      ? terms.stream()
                          .map(term -> writes.convert(term, columns.get(index)))
                          .toList()
                      : terms);
    } else {
      rows = new Queries(context).compile(new QueryParser(in).query(), Scope.empty());
    }
    return counted(
        Plan.Kind.INSERT, writes.insertion(table, columns, rows), "number of rows inserted");
  }

  Plan update() {
    Table table = target("UPDATE");
    From target = aliased(table);
    in.expect("SET");
    Map<StoredColumn, Expr> assignments = assignments(table);
    From other = in.accept("FROM") ? sources.compile(new QueryParser(in).from(), List.of()) : null;
    Expressions expressions = over(target, other);
    String sql =
        "UPDATE "
            + target.sql()
            + writes.set(assignments, expressions)
            + (other == null ? "" : " FROM " + other.sql())
            + expressions.clause("WHERE", parser.after("WHERE"));
    return counted(Plan.Kind.UPDATE, sql, "number of rows updated");
  }

  Plan delete() {
    in.expect("FROM");
    From target = aliased(target("DELETE"));
    From other = in.accept("USING") ? sources.compile(new QueryParser(in).from(), List.of()) : null;
    String sql =
        "DELETE FROM "
            + target.sql()
            + (other == null ? "" : " USING " + other.sql())
            + over(target, other).clause("WHERE", parser.after("WHERE"));
    return counted(Plan.Kind.DELETE, sql, "number of rows deleted");
  }

  Plan truncate() {
    in.accept("TABLE");
    boolean optional = in.accept("IF EXISTS");
    Name name = context.qualify(Kind.TABLE, in.name());
    return Plan.ddl(
        context.store,
        transaction -> {
          if (!optional || context.store.table(name).isPresent()) {
            transaction.execute("DELETE FROM " + context.table(name, "TRUNCATE").storage());
          }
          return Plan.DONE;
        });
  }

  Plan merge() {
    in.expect("INTO");
    Table table = target("SELECT");
    From target = aliased(table);
    in.expect("USING");
    From source = sources.compile(new QueryParser(in).source(), List.of());
    in.expect("ON");
    Expressions both = over(target, source);
    StringBuilder sql =
        new StringBuilder(
            "MERGE INTO "
                + target.sql()
                + " USING "
                + source.sql()
                + both.clause("ON", parser.expression()));
    Set<String> verbs = new HashSet<>();
    do {
      in.expect("WHEN");
      boolean matched = !in.accept("NOT");
      in.expect("MATCHED");
      Expressions expressions = matched ? both : over(source, null);
      sql.append(matched ? " WHEN MATCHED" : " WHEN NOT MATCHED")
          .append(expressions.clause("AND", parser.after("AND")));
      in.expect("THEN");
      String verb = !matched ? "INSERT" : in.sees("DELETE") ? "DELETE" : "UPDATE";
      in.expect(verb);
      context.table(table.name(), verb);
      verbs.add(verb);
      sql.append(" THEN ").append(verb).append(action(verb, table, expressions));
    } while (in.sees("WHEN"));
    List<String> counted = Stream.of("INSERT", "UPDATE", "DELETE").filter(verbs::contains).toList();
    return new Plan(
        Plan.Kind.MERGE,
        counted.stream()
            .map(
                verb ->
                    count(
                        "number of rows "
                            + verb.toLowerCase(Locale.ROOT).replaceFirst("e$", "")
                            + "ed"))
            .toList(),
        rows ->
            rows.add(
                context.store.write(
                    transaction -> runMerge(transaction, sql.toString(), counted))));
  }

  private String action(String verb, Table table, Expressions expressions) {
    if (verb.equals("UPDATE")) {
      in.expect("SET");
      return writes.set(assignments(table), expressions);
    }
    if (verb.equals("DELETE")) {
      return "";
    }
    List<StoredColumn> columns = listed(table);
    in.expect("VALUES");
    List<Term> values =
        in.parenthesized(parser::expression).stream().map(expressions::compile).toList();
    return " ("
        + Assignments.storage(table)
        + ") VALUES ("
        + writes.row(table, columns, values)
        + ")";
  }

  private static Object[] runMerge(Transaction transaction, String sql, List<String> verbs)
      throws SQLException {
    long[] counts = new long[verbs.size()];
    try (Statement statement = transaction.connection().createStatement();
        ResultSet done = statement.executeQuery(sql + " RETURNING merge_action")) {
      while (done.next()) {
        counts[verbs.indexOf(done.getString(1))]++;
      }
    }
    return Arrays.stream(counts).mapToObj(BigDecimal::valueOf).toArray();
  }

  private Table target(String privilege) {
    context.useWarehouse();
    return context.table(context.qualify(Kind.TABLE, in.name()), privilege);
  }

  private From aliased(Table table) {
    String written = in.alias();
    List<String> name = written == null ? table.name().parts() : List.of(written);
    String alias = context.alias();
    return new From(
        table.storage() + " AS " + alias,
        table.columns().stream()
            .map(
                c ->
                    new Field(name, c.name(), new Term(alias + "." + c.storage(), c.type()), false))
            .toList());
  }

  private Expressions over(From first, @Nullable From second) {
    List<Field> fields = new ArrayList<>(first.fields());
    fields.addAll(second == null ? List.of() : second.fields());
    return new Expressions(context, new Scope(null, fields));
  }

  private List<StoredColumn> listed(Table table) {
    if (!in.sees("(") || in.seesQuery()) {
      return table.columns();
    }
    List<StoredColumn> columns = in.parenthesized(() -> column(table));
    TableDefinitions.requireDistinct(columns.stream().map(StoredColumn::name).toList());
    return columns;
  }

  private StoredColumn column(Table table) {
    return TableDefinitions.column(table, new Name(in.name()).last());
  }

  private Map<StoredColumn, Expr> assignments(Table table) {
    Map<StoredColumn, Expr> assignments = new LinkedHashMap<>();
    do {
      StoredColumn column = column(table);
      in.expect("=");
      assignments.put(column, parser.expression());
    } while (in.accept(","));
    return assignments;
  }

  private Plan counted(Plan.Kind kind, String sql, String heading) {
    return new Plan(
        kind,
        List.of(count(heading)),
        rows -> {
          long count = context.store.write(transaction -> transaction.execute(sql));
          rows.add(new Object[] {BigDecimal.valueOf(count)});
        });
  }

  private static Heading count(String name) {
    return new Heading(name, Type.number(19, 0));
  }
}
