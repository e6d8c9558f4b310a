package io.firn.tools.emulator.sql;

import io.firn.tools.emulator.access.Securable;
import io.firn.tools.emulator.access.Securable.Kind;
import io.firn.tools.emulator.function.Term;
import io.firn.tools.emulator.sql.Plan.Heading;
import io.firn.tools.emulator.store.Name;
import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.StoredColumn;
import io.firn.tools.emulator.store.Type;
import io.firn.tools.emulator.syntax.SqlTokens;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** INFORMATION_SCHEMA's TABLES and COLUMNS, and its functions that list policies and tags. */
final class InformationSchema {
  private static final Pattern NUMERIC = Pattern.compile(".*_(POSITION|LENGTH|PRECISION|SCALE)");

  private InformationSchema() {}

  static Relation view(Context context, Name name) {
    Name database = context.access.see(context.role, Kind.DATABASE, name.parent().parent()).name();
    List<Securable> objects =
        Stream.of(Kind.TABLE, Kind.VIEW)
            .flatMap(kind -> Listings.visible(context, kind, database).stream())
            .toList();
    return switch (name.last()) {
      case "TABLES" ->
          relation(
              context,
              "TABLE_OWNER TABLE_TYPE COMMENT",
              objects.stream()
                  .map(
                      object ->
                          row(
                              object,
                              object.owner(),
                              object.kind() == Kind.VIEW ? "VIEW" : "BASE TABLE",
                              object.properties().get("COMMENT"))));
      case "COLUMNS" ->
          relation(
              context,
              "COLUMN_NAME ORDINAL_POSITION COLUMN_DEFAULT IS_NULLABLE DATA_TYPE CHARACTER_MAXIMUM_LENGTH NUMERIC_PRECISION NUMERIC_SCALE DATETIME_PRECISION COMMENT",
              objects.stream()
                  .flatMap(
                      object ->
                          columns(context, object).stream()
                              .map(column -> describe(object, column))));
      default -> throw SqlError.unsupported("INFORMATION_SCHEMA." + name.last());
    };
  }

  /** The policies or tags of a table. The emulator cannot attach any, so there are no rows. */
  static Relation references(Context context, List<String> written, Map<String, Term> arguments) {
    Name function = context.qualify(Kind.TABLE, written);
    boolean policies = function.last().equals("POLICY_REFERENCES");
    if (!function.parent().last().equals("INFORMATION_SCHEMA")
        || !(policies || function.last().equals("TAG_REFERENCES_ALL_COLUMNS"))) {
      throw SqlError.unsupported("the table function " + function);
    }
    Term name = arguments.get(policies ? "REF_ENTITY_NAME" : "OBJECT_NAME");
    Term domain = arguments.get(policies ? "REF_ENTITY_DOMAIN" : "OBJECT_DOMAIN");
    if (name == null
        || !(name.value() instanceof String table)
        || domain == null
        || !"TABLE".equalsIgnoreCase(String.valueOf(domain.value()))) {
      throw SqlError.unsupported(function.last() + " of anything but a table");
    }
    context.useWarehouse();
    context.access.see(context.role, Kind.DATABASE, function.parent().parent());
    context.access.see(
        context.role, Kind.TABLE, context.qualify(Kind.TABLE, new SqlTokens(table).name()));
    String columns =
        policies
            ? "POLICY_DB POLICY_SCHEMA POLICY_NAME POLICY_KIND REF_DATABASE_NAME REF_SCHEMA_NAME REF_ENTITY_NAME REF_ENTITY_DOMAIN REF_COLUMN_NAME REF_ARG_COLUMN_NAMES"
            : "TAG_DATABASE TAG_SCHEMA TAG_NAME TAG_VALUE LEVEL OBJECT_DATABASE OBJECT_SCHEMA OBJECT_NAME DOMAIN COLUMN_NAME";
    return Relation.of(
        context,
        Stream.of(columns.split(" ")).map(column -> new Heading(column, Type.VARCHAR)).toList(),
        List.of());
  }

  private static List<StoredColumn> columns(Context context, Securable object) {
    try {
      return Views.columns(context, object);
    } catch (SqlError brokenView) {
      return List.of();
    }
  }

  private static @Nullable Object[] describe(Securable table, StoredColumn column) {
    Type type = column.type();
    boolean number = type.is(Type.Kind.NUMBER);
    BigDecimal size = BigDecimal.valueOf(type.size());
    BigDecimal scale = BigDecimal.valueOf(type.scale());
    return row(
        table,
        column.name(),
        BigDecimal.valueOf(column.ordinal()),
        column.defaultText(),
        column.nullable() ? "YES" : "NO",
        type.is(Type.Kind.VARCHAR) ? "TEXT" : type.kind().name(),
        type.is(Type.Kind.VARCHAR) ? size : null,
        number ? size : null,
        number ? scale : null,
        type.timestamp() || type.is(Type.Kind.TIME) ? scale : null,
        column.comment());
  }

  private static @Nullable Object[] row(Securable table, @Nullable Object... rest) {
    return Stream.concat(table.name().parts().stream(), Arrays.stream(rest)).toArray();
  }

  private static Relation relation(
      Context context, String columns, Stream<@Nullable Object[]> rows) {
    return Relation.of(
        context,
        Stream.of(("TABLE_CATALOG TABLE_SCHEMA TABLE_NAME " + columns).split(" "))
            .map(
                name ->
                    new Heading(
                        name, NUMERIC.matcher(name).matches() ? Type.INTEGER : Type.VARCHAR))
            .toList(),
        rows.toList());
  }
}
