package io.firn.schema;

import io.firn.row.TableName;
import java.util.Optional;

/** Snowflake's catalog. Thread-safe. Calls block for a bounded time and may throw a Failure. */
public interface Tables {
  /** The table as it is now, or empty if it does not exist. */
  Optional<TableShape> describe(TableName table);

  /**
   * As {@link #describe}, for a caller that will write rows of that shape. It also brings up to
   * date whatever Firn keeps beside the table, such as a view of it.
   */
  default Optional<TableShape> prepareForWriting(TableName table) {
    return describe(table);
  }

  /** Creates the table unless it exists. */
  void create(TableShape shape);

  /**
   * Applies the change. It is no error if another task has just made the same change or a wider
   * one, so the caller describes the table again to learn the result.
   */
  void alter(TableName table, SchemaChange change);
}
