package io.firn.delivery;

/**
 * Decides when a partition of a connector with rules is read for matches only.
 *
 * <p>Say rows stop at offset 100 because Snowflake is down. After a second the partition reads on,
 * so that a match at 5,000 pages at once. When Snowflake is back, the consumer alternates between
 * the rows from 100 and the matches from 5,001, until the rows have caught up.
 */
final class ReadTurns {
  /** Whatever is read for matches only is read again, so a shorter wait is spent paused. */
  private static final long GRACE_MILLIS = 1000;

  /** Rows get the longer turn, so that they also catch up with matching inside a backlog. */
  private static final long ROWS_TURN_MILLIS = 1500;

  private static final long MATCHES_TURN_MILLIS = 500;
  private static final long NEVER = Long.MAX_VALUE;

  private boolean matchesOnly;
  private long graceEndsAt;
  private long turnEndsAt = NEVER;
  private long nextRowAtLastUpdate;

  /** The first wait begins at the assignment, when no channel is open yet. */
  ReadTurns(long assignedAt) {
    graceEndsAt = assignedAt + GRACE_MILLIS;
  }

  boolean matchesOnly() {
    return matchesOnly;
  }

  /**
   * Ends the current turn if that is due.
   *
   * @param rowsBlocked whether a channel is not open or the buffer is full
   * @param delayed whether that is more than the back-pressure of a Snowflake that keeps up
   */
  void update(ReadPosition position, boolean rowsBlocked, boolean delayed, long now) {
    graceEndsAt = delayed ? Math.min(graceEndsAt, now + GRACE_MILLIS) : NEVER;
    boolean rowsMoved = position.nextRow() != nextRowAtLastUpdate;
    nextRowAtLastUpdate = position.nextRow();
    boolean owesRows = position.owesRows();
    if (matchesOnly) {
      if (!rowsBlocked && (!owesRows || now >= turnEndsAt)) {
        matchesOnly = false;
        turnEndsAt = NEVER;
      }
    } else if ((rowsBlocked && now >= graceEndsAt) || (owesRows && now >= turnEndsAt)) {
      matchesOnly = true;
      turnEndsAt = now + MATCHES_TURN_MILLIS;
    } else if (!owesRows) {
      turnEndsAt = NEVER;
    } else if (rowsMoved || rowsBlocked) {
      // The rows' turn is not timed from the seek: a slow fetch could then outlast every turn.
      turnEndsAt = Math.min(turnEndsAt, now + ROWS_TURN_MILLIS);
    }
  }
}
