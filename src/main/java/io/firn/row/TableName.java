package io.firn.row;

import org.jspecify.annotations.Nullable;

/**
 * A table in the connector's database. Both parts are spelled as Snowflake stores them: already
 * folded to upper case where the user left them unquoted, and without quotes.
 *
 * @param schema null for the connector's own schema
 */
public record TableName(@Nullable String schema, String name) {
  /** The name for a statement that a person is to run. */
  public String sql() {
    return (schema == null ? "" : quote(schema) + ".") + quote(name);
  }

  private static String quote(String part) {
    return '"' + part.replace("\"", "\"\"") + '"';
  }

  @Override
  public String toString() {
    return schema == null ? name : schema + "." + name;
  }
}
