package io.firn.schema;

import io.firn.row.scan.ScannedObject;
import org.jspecify.annotations.Nullable;

/**
 * Stands in a row for values that go to Snowflake as the bytes of the message. One instance is in
 * all such cells of its row.
 */
public final class CopiedJson {
  private final ScannedObject message;

  /** For each column, its field's number. Null if the one cell is the whole message. */
  private final int @Nullable [] fields;

  CopiedJson(ScannedObject message, int @Nullable [] fields) {
    this.message = message;
    this.fields = fields;
  }

  /** The message, of which each cell has a part. Do not change it. */
  public byte[] bytes() {
    return message.bytes();
  }

  public int start(int column) {
    return fields == null ? message.start() : message.start(fields[column]);
  }

  public int length(int column) {
    return (fields == null ? message.end() : message.end(fields[column])) - start(column);
  }

  /** The cell's value, as the message has it if it is one of these. */
  public static @Nullable Object valueOf(@Nullable Object[] row, int column) {
    if (row[column] instanceof CopiedJson copied) {
      return copied.fields == null ? copied.message : copied.message.value(copied.fields[column]);
    }
    return row[column];
  }
}
