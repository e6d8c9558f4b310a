package io.firn.schema;

import io.firn.row.ColumnType;

/**
 * One column of a table.
 *
 * @param name as Snowflake stores it, without quotes
 * @param hasDefault whether it has a DEFAULT or is an identity column
 * @param comment empty if there is none
 */
public record Column(
    String name, ColumnType type, boolean nullable, boolean hasDefault, String comment) {
  public Column withType(ColumnType wider) {
    return new Column(name, wider, nullable, hasDefault, comment);
  }

  public Column withName(String other) {
    return new Column(other, type, nullable, hasDefault, comment);
  }

  public Column withComment(String other) {
    return new Column(name, type, nullable, hasDefault, other);
  }

  Column asNullable() {
    return new Column(name, type, true, hasDefault, comment);
  }
}
