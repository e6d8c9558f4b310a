package io.firn.snowflake.sql;

import static java.util.stream.Collectors.joining;

import io.firn.row.ColumnType;
import io.firn.row.ColumnType.Kind;
import io.firn.schema.Column;
import io.firn.schema.TableShape;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The text of DDL and of column types. Each {@code table} is already qualified and quoted. */
final class TableSql {
  private static final Pattern TYPE =
      Pattern.compile("([A-Z_]+)(?:\\((\\d+)(?:, ?(\\d+))?\\))?( COLLATE .*)?");

  private TableSql() {}

  static String create(String table, TableShape shape, boolean errorLogging) {
    return "CREATE TABLE IF NOT EXISTS %s (%s)%s%s"
        .formatted(
            table,
            shape.columns().stream().map(TableSql::definition).collect(joining(", ")),
            shape.evolvable() ? " ENABLE_SCHEMA_EVOLUTION = TRUE" : "",
            errorLogging ? " ERROR_LOGGING = TRUE" : "");
  }

  static String add(String table, List<Column> columns) {
    return columns.stream()
        .map(column -> "IF NOT EXISTS " + definition(column))
        .collect(joining(", ", "ALTER TABLE " + table + " ADD COLUMN ", ""));
  }

  static String loosen(
      String table,
      List<Column> widened,
      Map<String, String> declaredTypes,
      List<String> madeNullable) {
    return Stream.concat(
            widened.stream()
                .map(
                    c ->
                        Sql.quote(c.name())
                            + " SET DATA TYPE "
                            + c.type()
                            + collation(declaredTypes.getOrDefault(c.name(), ""))),
            madeNullable.stream().map(name -> Sql.quote(name) + " DROP NOT NULL"))
        .collect(joining(", COLUMN ", "ALTER TABLE " + table + " ALTER COLUMN ", ""));
  }

  /** Snowflake refuses a new type that does not repeat the column's collation. */
  private static String collation(String declaredType) {
    Matcher type = TYPE.matcher(declaredType);
    return type.matches() && type.group(4) != null ? type.group(4) : "";
  }

  private static String definition(Column column) {
    return Sql.quote(column.name())
        + " "
        + column.type()
        + (column.nullable() ? "" : " NOT NULL")
        + (column.comment().isEmpty() ? "" : " COMMENT " + Sql.literal(column.comment()));
  }

  /** Reads a type as DESC TABLE prints it. Structured types, such as ARRAY(NUMBER), are OTHER. */
  static ColumnType parseType(String text) {
    Matcher type = TYPE.matcher(text);
    if (!type.matches()) {
      return new ColumnType(Kind.OTHER, 0, 0);
    }
    Kind kind =
        Stream.of(Kind.values())
            .filter(known -> known.name().equals(type.group(1)))
            .findAny()
            .orElse(Kind.OTHER);
    return switch (kind) {
      case NUMBER -> new ColumnType(kind, number(type, 2, 38), number(type, 3, 0));
      case VARCHAR -> new ColumnType(kind, number(type, 2, 16 << 20), 0);
      case BINARY -> new ColumnType(kind, number(type, 2, 8 << 20), 0);
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ ->
          new ColumnType(kind, 0, number(type, 2, 9));
      default -> new ColumnType(kind, 0, 0);
    };
  }

  private static int number(Matcher type, int group, int whenAbsent) {
    return type.group(group) == null ? whenAbsent : Integer.parseInt(type.group(group));
  }
}
