package io.firn.snowflake.sql;

import static java.util.stream.Collectors.joining;

import io.firn.common.Sql;
import io.firn.row.ColumnType;
import io.firn.schema.Column;
import io.firn.schema.TableShape;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The text of DDL. Each {@code table} is already qualified and quoted. */
public final class TableSql {
  private TableSql() {}

  static String create(String table, TableShape shape, boolean errorLogging) {
    return "CREATE TABLE IF NOT EXISTS %s (%s)%s%s"
        .formatted(
            table,
            shape.columns().stream().map(TableSql::definition).collect(joining(", ")),
            shape.evolvable() ? " ENABLE_SCHEMA_EVOLUTION = TRUE" : "",
            errorLogging ? " ERROR_LOGGING = TRUE" : "");
  }

  public static String add(String table, List<Column> columns) {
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
    int start = declaredType.indexOf(" COLLATE ");
    return start < 0 ? "" : declaredType.substring(start);
  }

  private static String definition(Column column) {
    return Sql.quote(column.name())
        + " "
        + column.type()
        // A schema's DEFAULT_DDL_COLLATION would make a column that the classic service refuses.
        + (column.type().kind() == ColumnType.Kind.VARCHAR ? " COLLATE ''" : "")
        + (column.nullable() ? "" : " NOT NULL")
        + (column.comment().isEmpty() ? "" : " COMMENT " + Sql.literal(column.comment()));
  }
}
