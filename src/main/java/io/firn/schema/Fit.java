package io.firn.schema;

import org.jspecify.annotations.Nullable;

/** What becomes of a record in a table of some shape. */
public sealed interface Fit {
  /**
   * The value for a column that {@link Column#hasDefault} when the record lacks the field. A
   * channel leaves such a column out, so that the default applies, but sends a null explicitly.
   */
  Object DEFAULT = new Object();

  /**
   * A row that Snowflake will take.
   *
   * @param values one per column of the shape, as {@link io.firn.row.ColumnType.Kind} lists them,
   *     or {@link #DEFAULT}
   * @param bytes a cheap estimate of the heap that the values hold
   * @param rescued whether any field went to RECORD_RESCUED
   */
  @SuppressWarnings("ArrayRecordComponent")
  record Row(@Nullable Object[] values, int bytes, boolean rescued) implements Fit {}

  /** Deliberately left out, as an ignored tombstone is. */
  record Skipped() implements Fit {}

  /** It will fit once the table is altered. Never given for a table that is not evolvable. */
  record NeedsChange() implements Fit {}

  /**
   * A bad record.
   *
   * @param reason names the field, what is wrong and the remedy; never quotes the value
   */
  record Rejected(String reason) implements Fit {}
}
