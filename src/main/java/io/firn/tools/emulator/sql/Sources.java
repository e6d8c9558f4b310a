package io.firn.tools.emulator.sql;

import static java.util.stream.Collectors.joining;

import io.firn.tools.emulator.access.Securable.Kind;
import io.firn.tools.emulator.function.Invocation;
import io.firn.tools.emulator.function.Term;
import io.firn.tools.emulator.sql.Plan.Heading;
import io.firn.tools.emulator.sql.Scope.Field;
import io.firn.tools.emulator.store.Name;
import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Table;
import io.firn.tools.emulator.syntax.Expr;
import io.firn.tools.emulator.syntax.Query;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles FROM clauses. */
final class Sources {
  private static final int MAX_VALUES_ROWS = 200_000;

  /** DuckDB's FROM clause, and the columns that it gives. */
  record From(String sql, List<Field> fields) {}

  private final Context context;
  private final Scope outer;

  Sources(Context context, Scope outer) {
    this.context = context;
    this.outer = outer;
  }

  /** Compiles a source, which may be a FLATTEN of the fields to its left. */
  From compile(Query.Source source, List<Field> left) {
    if (source instanceof Query.Aliased aliased) {
      From from = compile(aliased.source(), left);
      List<Field> fields = new ArrayList<>();
      for (Field field : from.fields()) {
        String name =
            fields.size() < aliased.columns().size()
                ? aliased.columns().get(fields.size())
                : field.name();
        fields.add(new Field(List.of(aliased.alias()), name, field.term(), field.merged()));
      }
      return new From(from.sql(), fields);
    }
    if (source instanceof Query.Join join) {
      return join(join);
    }
    if (source instanceof Query.Stored stored) {
      return stored(stored.name());
    }
    if (source instanceof Query.Nested nested) {
      return of(new Queries(context).compile(nested.query(), outer), List.of());
    }
    if (source instanceof Query.Values values) {
      return of(values(values.rows(), (column, terms) -> context.terms.unify(terms)), List.of());
    }
    if (source instanceof Query.Errors errors) {
      Table table =
          context.table(context.qualify(Kind.TABLE, errors.table()), "SELECT ERROR TABLE");
      if (!table.has(Table.Flag.ERROR_LOGGING)) {
        throw SqlError.compilation(
            2003, "42S02", "ERROR_LOGGING is not enabled for table " + table.name());
      }
      context.useWarehouse();
      return of(Relation.of(table.errors()), List.of());
    }
    Query.TableFunction function = (Query.TableFunction) source;
    Expressions expressions = new Expressions(context, new Scope(outer, left));
    Map<String, Term> arguments = new HashMap<>();
    function.arguments().forEach((name, value) -> arguments.put(name, expressions.compile(value)));
    return switch (String.join(".", function.name())) {
      case "FLATTEN" -> Flatten.compile(context, arguments);
      case "GENERATOR" -> generator(arguments.get("ROWCOUNT"));
      default -> of(InformationSchema.references(context, function.name(), arguments), List.of());
    };
  }

  From of(Relation relation, List<String> table) {
    String alias = context.alias();
    List<Term> terms = relation.terms(alias);
    return new From(
        relation.as(alias),
        IntStream.range(0, terms.size())
            .mapToObj(i -> new Field(table, relation.columns().get(i).name(), terms.get(i), false))
            .toList());
  }

  /**
   * Compiles a VALUES list. The function converts the terms of a column, given its index, to one
   * type.
   */
  Relation values(List<List<Expr>> rows, BiFunction<Integer, List<Term>, List<Term>> typing) {
    int width = rows.get(0).size();
    if (rows.size() > MAX_VALUES_ROWS) {
      throw SqlError.compilation(
          1795,
          "42601",
          "maximum number of expressions in a list exceeded, expected at most " + MAX_VALUES_ROWS);
    }
    if (rows.stream().anyMatch(row -> row.size() != width)) {
      throw SqlError.compilation(2020, "21S01", "The rows of a VALUES clause differ in length");
    }
    Expressions expressions = new Expressions(context, Scope.empty());
    List<List<Term>> columns =
        IntStream.range(0, width)
            .mapToObj(
                c ->
                    typing.apply(
                        c,
                        rows.stream().map(row -> plain(expressions.compile(row.get(c)))).toList()))
            .toList();
    List<Heading> headings =
        IntStream.range(0, width)
            .mapToObj(c -> new Heading("COLUMN" + (c + 1), columns.get(c).get(0).type()))
            .toList();
    List<List<Term>> cells =
        IntStream.range(0, rows.size())
            .mapToObj(r -> columns.stream().map(column -> column.get(r)).toList())
            .toList();
    if (cells.stream().flatMap(List::stream).allMatch(Term::constant)) {
      return Relation.of(
          context,
          headings,
          cells.stream().map(row -> row.stream().map(Term::value).toArray()).toList());
    }
    return new Relation(
        "SELECT * FROM (VALUES %s) v(%s)"
            .formatted(
                cells.stream().map(row -> "(" + Term.join(", ", row) + ")").collect(joining(", ")),
                IntStream.rangeClosed(1, width).mapToObj(c -> "c" + c).collect(joining(", "))),
        headings);
  }

  private static Term plain(Term term) {
    if (term.type().semiStructured()) {
      throw SqlError.compilation(
          2014, "22000", "Invalid expression [" + term.type() + "] in VALUES clause");
    }
    return term;
  }

  private From generator(@Nullable Term count) {
    if (count == null || !(count.value() instanceof BigDecimal rows)) {
      throw SqlError.unsupported("GENERATOR without a constant ROWCOUNT");
    }
    return new From("range(" + rows.toBigInteger() + ") " + context.alias(), List.of());
  }

  private From stored(List<String> written) {
    Relation common = written.size() == 1 ? outer.commonTables.get(written.get(0)) : null;
    if (common != null) {
      return of(common, written);
    }
    context.useWarehouse();
    Name name = context.qualify(Kind.TABLE, written);
    if (name.parent().last().equals("INFORMATION_SCHEMA")) {
      return of(InformationSchema.view(context, name), name.parts());
    }
    if (context.access.find(Kind.VIEW, name).isPresent()) {
      return of(
          Views.read(context, context.access.require(context.role, "SELECT", Kind.VIEW, name)),
          name.parts());
    }
    context.access.see(context.role, Kind.SCHEMA, name.parent());
    if (context.access.visible(context.role, Kind.TABLE, name).isEmpty()) {
      throw SqlError.missing("Object", new Name(written));
    }
    return of(Relation.of(context.table(name, "SELECT")), name.parts());
  }

  private From join(Query.Join join) {
    From left = compile(join.left(), List.of());
    From right = compile(join.right(), left.fields());
    List<Field> fields = new ArrayList<>();
    StringJoiner using = new StringJoiner(" AND ", " ON ", "").setEmptyValue(" ON true");
    for (String name : join.using()) {
      List<Term> pair =
          Stream.of(left, right)
              .map(side -> new Scope(null, side.fields()).resolve(List.of(name)))
              .toList();
      using.add(new Invocation(context.terms, "=", pair).compile().sql());
      Term merged =
          join.kind().equals("FULL")
              ? new Invocation(context.terms, "COALESCE", pair).compile()
              : pair.get(join.kind().equals("RIGHT") ? 1 : 0);
      fields.add(new Field(List.of(), name, merged, false));
    }
    Stream.concat(left.fields().stream(), right.fields().stream())
        .map(
            f ->
                new Field(
                    f.table(), f.name(), f.term(), f.merged() || join.using().contains(f.name())))
        .forEach(fields::add);
    String on =
        join.on() == null
            ? using.toString()
            : new Expressions(context, new Scope(outer, fields)).clause("ON", join.on());
    String operand = join.right() instanceof Query.Join ? "(" + right.sql() + ")" : right.sql();
    return new From(left.sql() + " " + join.kind() + " JOIN " + operand + on, fields);
  }
}
