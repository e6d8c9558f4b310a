package io.firn.schema;

import io.firn.row.TableName;
import java.util.Optional;

/** Snowflake's catalog. Thread-safe. Calls block for a bounded time and may throw a Failure. */
public interface Tables {
  /** The table as it is now, or empty if it does not exist. */
  Optional<TableShape> describe(TableName table);

  /** Creates the table unless it exists. */
  void create(TableShape shape);

  /**
   * Applies the change, tolerating another task that raced to make the same or a wider one. The
   * caller reads the table back to learn who won.
   */
  void alter(TableName table, SchemaChange change);
}
