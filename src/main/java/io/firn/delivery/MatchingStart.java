package io.firn.delivery;

import io.firn.alert.Alerting;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/**
 * Tells alerting where matching starts in one partition. Matching must cover every record that
 * becomes a row. This is also all that delivery does with the marks that release 0.1.0 left.
 */
final class MatchingStart {
  /** How long to wait for the first channel's token before starting from the group's offset. */
  private static final long TOKEN_WAIT_MILLIS = 3000;

  /**
   * The same for a group with no offset. That may be a renamed connector's, which takes longer to
   * find its predecessor's token, and without it would raise the alerts of the whole log again.
   */
  private static final long NEW_GROUP_TOKEN_WAIT_MILLIS = 30_000;

  /** A replay of records that retention has deleted ends only when a new record arrives. */
  private static final long LONGEST_COMMIT_HOLD_MILLIS = 5 * 60_000;

  private static final long NO_WAIT = Long.MAX_VALUE;

  private final Alerting.Partition alerts;
  private final boolean routed;
  private final boolean storesRows;
  private final long assignedAt;

  /** The offset last given to alerting, or NONE. */
  private long startedAt = ReadPosition.NONE;

  private boolean foundMarks;
  private long holdCommitsUntil = Long.MIN_VALUE;

  /** Once this has passed it stays, so an outage delays matching once and not for each table. */
  private long waitEndsAt = NO_WAIT;

  MatchingStart(Alerting.Partition alerts, boolean routed, boolean storesRows, long now) {
    this.storesRows = storesRows;
    this.alerts = alerts;
    this.routed = routed;
    assignedAt = now;
  }

  boolean started() {
    return startedAt != ReadPosition.NONE;
  }

  /** Call this until matching has started. */
  void awaitToken(long groupOffset, boolean newGroup, long now) {
    long wait = newGroup ? NEW_GROUP_TOKEN_WAIT_MILLIS : TOKEN_WAIT_MILLIS;
    // A routed partition has no channel before its first record, so it does not wait for a token.
    if (!storesRows || ((routed || now - assignedAt >= wait) && !alerts.needsMarks())) {
      start(groupOffset, List.of());
    } else {
      alerts.advanceTo(groupOffset);
    }
  }

  /**
   * The partition's first channel has opened.
   *
   * @param rowsFollowToken whether rows resume after the token, whatever the group's offset is
   */
  void firstChannelOpened(
      OffsetToken token,
      OffsetToken bookmark,
      boolean rowsFollowToken,
      long groupOffset,
      long nextRow,
      long now) {
    List<String> marks = Stream.of(token.mark(), bookmark.mark()).filter(Objects::nonNull).toList();
    if (rowsFollowToken && token.mark() == null) {
      // A plain 41 says that the matches up to 41 are dealt with, so it outranks a bookmark.
      cover(Math.max(token.offset() + 1, nextRow));
    } else if (marks.isEmpty()) {
      cover(nextRow);
    } else {
      // Release 0.1.0 held the group's offset back for what it owed, and let the token run ahead.
      start(Math.min(groupOffset, nextRow), marks);
      foundMarks = true;
      holdCommitsUntil = now + LONGEST_COMMIT_HOLD_MILLIS;
    }
  }

  /**
   * A routed record is older than the group, and its table's channel has yet to open. That token
   * may show that a predecessor has matched the record.
   */
  void beginWaitForTokens(long now) {
    if (waitEndsAt == NO_WAIT) {
      waitEndsAt = now + NEW_GROUP_TOKEN_WAIT_MILLIS;
    }
  }

  boolean waitsForTokens(long now) {
    return waitEndsAt != NO_WAIT && now < waitEndsAt;
  }

  void endWaitForTokens(long now) {
    if (waitsForTokens(now)) {
      waitEndsAt = NO_WAIT;
    }
  }

  /** Whether release 0.1.0 left marks, so that a record may be stored and still be owed alerts. */
  boolean foundMarks() {
    return foundMarks;
  }

  /**
   * If matching began at the group's offset 50 and has reached 80, then a first row of 40 or of 90
   * starts it again there. A first row of 60 is covered already.
   */
  private void cover(long firstRow) {
    if (!started() || firstRow < startedAt || firstRow > alerts.position()) {
      start(firstRow, List.of());
    }
  }

  /** The group's offset was not in the log, and the consumer fell back to this one. */
  void logStartsAt(long offset) {
    if (started()) {
      start(offset, List.of());
    }
  }

  private void start(long offset, List<String> marks) {
    startedAt = offset;
    alerts.start(offset, marks);
  }

  /**
   * Whether marks have sent matching below its start, and the journal has yet to catch up. A commit
   * would then move the group back, and a routed partition finds its marks by the group's offset.
   */
  boolean holdsCommits(long now) {
    return now < holdCommitsUntil && alerts.journaledBelow() < startedAt;
  }

  /** Before the start no record has become a row, so only dropped ones can have been passed. */
  long commitLimit() {
    return started() ? alerts.journaledBelow() : Long.MAX_VALUE;
  }
}
