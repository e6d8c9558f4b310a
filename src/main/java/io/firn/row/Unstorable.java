package io.firn.row;

import org.apache.kafka.connect.errors.DataException;

/** A value or record that Snowflake cannot hold. The message never quotes the value. */
public final class Unstorable extends DataException {
  private static final long serialVersionUID = 1L;

  public Unstorable(String reason) {
    super(reason);
  }
}
