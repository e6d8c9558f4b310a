package io.firn.tools.emulator.store;

import org.jspecify.annotations.Nullable;

/**
 * A table's column.
 *
 * @param ordinal from 1; it stays the same when other columns are dropped
 * @param fallback its DEFAULT, if it has one
 */
public record StoredColumn(
    int ordinal,
    String name,
    Type type,
    boolean nullable,
    @Nullable String comment,
    @Nullable Default fallback) {
  /** A constant, as it was written and as it is stored. */
  public record Default(String written, String stored) {}

  public StoredColumn(
      int ordinal, String name, Type type, boolean nullable, @Nullable String comment) {
    this(ordinal, name, type, nullable, comment, null);
  }

  /** The Java value for a row that does not name this column. */
  public @Nullable Object defaultValue() {
    return fallback == null ? null : type.decode(fallback.stored);
  }

  /** As DESC TABLE shows it. */
  public @Nullable String defaultText() {
    return fallback == null ? null : fallback.written;
  }

  /** The DuckDB column's name. DuckDB ignores case in names, so it cannot use Snowflake's. */
  public String storage() {
    return "c" + ordinal;
  }
}
