package io.firn.row;

import io.firn.common.Sql;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A table in the connector's database. Both parts are spelled as Snowflake stores them: already
 * folded to upper case where the user left them unquoted, and without quotes.
 *
 * @param schema null for the connector's own schema
 */
public record TableName(@Nullable String schema, String name) {
  private static final String NAME = "(\"[^\"]{1,255}\"|[A-Za-z_][\\w$]{0,254})";
  private static final Pattern TABLE_NAME = Pattern.compile("(?:" + NAME + "\\.)?" + NAME);

  /** Reads a name as SQL does. Throws IllegalArgumentException saying how to write one. */
  public static TableName parse(String text) {
    Matcher parts = TABLE_NAME.matcher(text);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "Write TABLE or SCHEMA.TABLE, with double quotes around a name that needs them. The database is the connector's own.");
    }
    String schema = parts.group(1);
    return new TableName(
        schema == null ? null : Names.normalize(schema), Names.normalize(parts.group(2)));
  }

  /** The name for a statement that a person is to run. */
  public String sql() {
    return (schema == null ? "" : Sql.quote(schema) + ".") + Sql.quote(name);
  }

  @Override
  public String toString() {
    return schema == null ? name : schema + "." + name;
  }
}
