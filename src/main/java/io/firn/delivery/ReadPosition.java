package io.firn.delivery;

/**
 * Where the consumer is in one partition, and where it should be.
 *
 * <p>Rows and alerts each have a lowest offset that they still want. One that has fallen behind the
 * consumer takes no further record until a seek has brought the consumer back to it, so neither
 * ever sees a gap that is not in the log.
 */
final class ReadPosition {
  static final long NONE = -1;

  /** The consumer's position: a record below it comes from another log. */
  private long next = NONE;

  private long rows = NONE;

  /** The log is known to reach this far, if only by a record that the transforms dropped. */
  private long highestSeen = NONE;

  private long highestDelivered = NONE;

  /**
   * A token that this log has yet to be seen to reach. Records below a token are dropped as stored,
   * which would lose a recreated topic in silence, so the consumer first visits the token. In a
   * shorter log that seek falls back to the start, and the record that arrives gives it away.
   */
  private long unproven = NONE;

  private boolean skipToProven;

  boolean started() {
    return next != NONE;
  }

  void startAt(long offset) {
    next = offset;
    rows = offset;
  }

  long next() {
    return next;
  }

  long rows() {
    return rows;
  }

  long highestSeen() {
    return highestSeen;
  }

  /** Whether rows have dealt with every record that has been read. */
  boolean caughtUp() {
    return rows > highestDelivered;
  }

  boolean hasRead() {
    return highestSeen != NONE;
  }

  /** Whether the consumer has left the rows' position to visit a token further on. */
  boolean probingAhead() {
    return rows < unproven;
  }

  void rewindRows(long offset) {
    rows = Math.min(rows, offset);
  }

  void advanceRows(long offset) {
    rows = Math.max(rows, offset);
  }

  /**
   * Takes note of a token found on a channel.
   *
   * @param onlyChannel whether all of the partition's rows go to that channel
   */
  void found(long token, boolean onlyChannel, long alerts) {
    if (token > highestSeen && token >= Math.min(rows, alerts)) {
      unproven = Math.max(unproven, token);
      skipToProven = onlyChannel;
    }
  }

  /** The log has a record at this offset. */
  void reached(long offset) {
    highestSeen = Math.max(highestSeen, offset);
    if (unproven != NONE && offset >= unproven) {
      if (skipToProven) {
        advanceRows(unproven + 1);
      }
      unproven = NONE;
    }
  }

  void passed(long offset) {
    next = offset + 1;
    highestDelivered = Math.max(highestDelivered, offset);
  }

  /** The offset that the caller must now seek to, or NONE. */
  long seek(long alerts) {
    // Forward too, past what both have seen, but never to where the log is not known to reach.
    long farthest = Math.max(next, highestSeen + 1);
    long target = unproven != NONE ? unproven : Math.min(farthest, Math.min(rows, alerts));
    if (target == next) {
      return NONE;
    }
    next = target;
    return target;
  }

  /**
   * How far the group's offset may go, given records that were read but must be read again.
   *
   * @param seeking whether the runtime has yet to apply the last seek
   */
  long commitLimit(long alerts, boolean seeking) {
    if (unproven != NONE) {
      return rows;
    }
    long wanted = Math.min(rows, alerts);
    return seeking || wanted < next ? wanted : Long.MAX_VALUE;
  }
}
