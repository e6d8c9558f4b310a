package io.firn.common;

import java.util.regex.Pattern;

/** Puts users' text into SQL so that it stays text. */
public final class Sql {
  private static final Pattern PLAIN = Pattern.compile("[A-Z_][A-Z0-9_$]*");

  private Sql() {}

  /** An identifier for a name as Snowflake stores it. */
  public static String quote(String name) {
    return '"' + name.replace("\"", "\"\"") + '"';
  }

  /** As {@link #quote}, but bare where that means the same: the form that the services document. */
  public static String quoteIfNeeded(String name) {
    return PLAIN.matcher(name).matches() ? name : quote(name);
  }

  /** A string literal. Snowflake reads a backslash in one as an escape. */
  public static String literal(String text) {
    return "'" + text.replace("\\", "\\\\").replace("'", "''") + "'";
  }

  /**
   * A SHOW statement for a quoted schema. It may list more than the pattern matches, and ignores
   * letter case, so filter its result.
   */
  public static String show(String objects, String pattern, String schema) {
    return "SHOW %s LIKE %s IN SCHEMA %s"
        .formatted(objects, literal(pattern.replace('\\', '_')), schema);
  }
}
