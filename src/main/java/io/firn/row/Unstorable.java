package io.firn.row;

import org.apache.kafka.connect.errors.DataException;

/** A value or record that Snowflake cannot hold. The message never quotes the value. */
public final class Unstorable extends DataException {
  private static final long serialVersionUID = 1L;

  public Unstorable(String reason) {
    super(reason);
  }

  /** Completes a reason about a value, such as "is nested too deep", with where the value is. */
  public Unstorable in(String part) {
    return new Unstorable(part + " " + getMessage() + ". Correct it where it is produced.");
  }
}
