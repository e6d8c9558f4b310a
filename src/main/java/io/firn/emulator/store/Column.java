package io.firn.emulator.store;

import org.jspecify.annotations.Nullable;

/**
 * A table's column.
 *
 * @param ordinal from 1; it stays the same when other columns are dropped
 */
public record Column(
    int ordinal, String name, Type type, boolean nullable, @Nullable String comment) {
  /** The DuckDB column. DuckDB ignores case in names, so it never sees Snowflake's. */
  public String storage() {
    return "c" + ordinal;
  }
}
