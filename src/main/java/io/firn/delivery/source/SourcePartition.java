package io.firn.delivery.source;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.firn.alert.Alerting;
import io.firn.common.Failure;
import io.firn.delivery.source.SourceLogs.Bounds;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What Kafka has said about one assigned partition, and what follows for its rows: where they
 * resume, which of them may be appended, and how far the group's offset may go. It belongs to the
 * task thread. While the task makes no {@link SourceChecks}, it holds nothing back.
 */
public final class SourcePartition {
  private static final Logger log = LoggerFactory.getLogger(SourcePartition.class);
  private static final long NO_GAP = Long.MAX_VALUE;

  /**
   * The partition as a check found it when it began.
   *
   * @param readsEnd whether to ask where the log ends, so that the look at its producers stands for
   *     all the records that it has
   * @param read whether rows or matches wait for the answer
   * @param mayBeTransactional whether a record was read that is newer than the last look at the
   *     partition's producers
   * @param gap the lowest offset that rows have skipped since the last check, or NO_GAP
   * @param idleAt the offset at which rows have waited since the last periodic check, or -1
   */
  record Question(
      SourcePartition partition,
      boolean first,
      boolean readsEnd,
      boolean read,
      boolean mayBeTransactional,
      boolean failing,
      long gap,
      long idleAt,
      long number,
      Runnable releaseMatches) {
    boolean needsBounds() {
      return first || gap != NO_GAP || idleAt >= 0 || readsEnd;
    }
  }

  final TopicPartition id;
  private final SourceChecks checks;
  private final TopicSettings settings;
  private final String table;
  private final Alerting.Partition alerts;
  private final LongSupplier waitingAt;

  private @Nullable Bounds bounds;
  private @Nullable GroupOffset group;
  private PartitionStatus statusAtAssignment = PartitionStatus.NONE;
  private boolean resumed;

  /** See {@link GroupOffset#unknownUntil}. */
  private long unknownUntil;

  /**
   * Where the log ended just before its producers were last looked at. That look stands for all the
   * records below, so a backlog is not asked about again and again.
   */
  private long producersKnownBelow;

  /** A periodic check found no newer record, so the next check that does reads the log's end. */
  private boolean mayReadEnd;

  private long highestRead = -1;

  /** How many checks have begun, and the number of the last that has succeeded. */
  private long asked;

  private long confirmed;
  private boolean read;
  private long gap = NO_GAP;
  private long commitLimit = NO_GAP;
  private long lastWaitingAt = -1;

  /** The log is known to have no record for the task in this range. */
  private Bounds empty = new Bounds(-1, -1);

  private long recordFoundAfter = -1;
  private @Nullable Failure truncated;
  private boolean foundRecreated;

  SourcePartition(
      TopicPartition id,
      SourceChecks checks,
      TopicSettings settings,
      String table,
      Alerting.Partition alerts,
      LongSupplier waitingAt) {
    this.id = id;
    this.checks = checks;
    this.settings = settings;
    this.table = table;
    this.alerts = alerts;
    this.waitingAt = waitingAt;
  }

  /** Whether Kafka has answered, so that the methods that describe the log may be used. */
  public boolean described() {
    return bounds != null;
  }

  /** While this is false, read nothing and commit nothing. */
  public boolean ready() {
    return described() || !checks.enabled();
  }

  /** As of the last check that asked. Both may have risen since. */
  public Bounds bounds() {
    return requireNonNull(bounds);
  }

  /** Whether Kafka has said that the group had no offset here at the assignment. */
  public boolean hasNewGroup() {
    return described() && group == null;
  }

  /** What the partition's last task committed in this generation, if that is known. */
  public PartitionStatus statusAtAssignment() {
    return statusAtAssignment;
  }

  /** Whether the generation starts at the log's start, and Kafka cannot be asked where that is. */
  public boolean mustReadFromZero() {
    return !described() && settings.earliest();
  }

  /**
   * The first offset that is owed a row, or a failure if records that were owed one are gone.
   *
   * <p>The token outranks the group, with one exception. If Firn itself committed 500 when the
   * token was 99, then 100 to 499 were dead letters or were left out, and are not read again.
   *
   * @param token of the partition's one channel, or -1 if it has none or may have many
   * @param assignedAt where the consumer stood at the assignment
   */
  public long resumeAt(long token, long assignedAt) {
    long start = bounds().start();
    GroupOffset found = group;
    boolean own = found != null && isOwn(found);
    long resume;
    if (token >= 0) {
      resume = found != null && own && found.table().equals(table) ? found.offset() : 0;
      resume = Math.max(resume, token + 1);
    } else if (settings.earliest() && !own) {
      resume = start;
    } else if (found != null && found.offset() <= bounds().end()) {
      resume = found.offset();
    } else if (found == null && assignedAt > start) {
      throw SourceFailures.skipped(id, start, assignedAt);
    } else {
      resume = start;
    }
    if (found != null && own) {
      empty = new Bounds(found.offset(), found.emptyUntil());
    }
    long owed = found == null ? resume : Math.max(afterEmpty(resume), found.emptyUntil());
    if (owed < start && (own || found == null)) {
      throw SourceFailures.removed(id, owed, start, checks.group(), own);
    } else if (owed < start) {
      // Whoever set the offset has accepted this, or never recorded which records it left out.
      log.warn("Offsets {} to {} of {} are no longer in Kafka", owed, start - 1, id);
    }
    resumed = true;
    wasRead();
    return Math.max(resume, start);
  }

  private boolean isOwn(GroupOffset found) {
    return found.generation() == settings.generation() && found.offset() <= bounds().end();
  }

  /** Whether a channel with no token could be one whose position was lost. */
  public boolean mayHaveLostPosition() {
    return !settings.earliest() && unknownUntil > 0;
  }

  /** Whether the record is older than the group, so that only a token can say if it is stored. */
  public boolean isOlderThanGroup(long offset) {
    return offset < unknownUntil;
  }

  /** Fails unless reading goes on just after the table's last row. */
  public void checkLastStored(long offset, String tableName, boolean routed) {
    long start = bounds().start();
    boolean readAgain = offset >= (group == null ? start : Math.max(start, group.offset()));
    if (readAgain || (group == null && offset >= 0 && offset < start - 1)) {
      throw SourceFailures.expired(id, tableName, offset, settings.generation(), routed);
    }
  }

  /** This record was put. */
  public void wasRead(long offset) {
    highestRead = Math.max(highestRead, offset);
    wasRead();
  }

  /** Records were put, and wait for a check that begins after this. */
  public void wasRead() {
    if (!read && checks.enabled()) {
      read = true;
      checks.want(this);
    }
  }

  /**
   * Rows waited for this offset, and went on from a higher one. Compaction, transactions and
   * transforms cause that, but so does retention, and only the log's start tells which.
   *
   * @param holdsCommits whether the group's offset must wait for the answer
   */
  public void skippedFrom(long offset, boolean holdsCommits) {
    if (resumed) {
      gap = Math.min(gap, offset);
      commitLimit = holdsCommits ? Math.min(commitLimit, offset) : commitLimit;
      wasRead();
    }
  }

  /** The check that must succeed before rows that are made now may be appended. */
  public long nextCheck() {
    return asked + 1;
  }

  public boolean hasPassed(long check) {
    return check <= confirmed || !checks.enabled();
  }

  /**
   * Fails the task for a log that has become shorter. If the topic can be checked, that happens
   * first, since a recreated one calls for other steps.
   */
  public void failAsTruncated(Failure failure) {
    if (!described()) {
      throw failure;
    }
    truncated = failure;
    wasRead();
  }

  /** Fails the task after a check, which may find the new topic's identity for the message. */
  public void failAsRecreated() {
    if (!described()) {
      throw checks.failAsRecreated(id.topic(), checks.identity(id.topic()));
    }
    foundRecreated = true;
    wasRead();
  }

  public boolean failing() {
    return truncated != null || foundRecreated;
  }

  /** Whether the topic was found to be another, in which the group's offset means nothing. */
  public boolean recreated() {
    return checks.wasRecreated(id.topic());
  }

  /** What to commit, given what the rows and matches allow. Null if there must be no commit. */
  public @Nullable OffsetAndMetadata commit(long allowed, String metadata) {
    if (!described()) {
      return new OffsetAndMetadata(allowed, metadata);
    }
    GroupOffset found = group;
    if (resumed) {
      long offset = Math.min(allowed, commitLimit);
      found =
          new GroupOffset(offset, settings.generation(), table, afterEmpty(offset), unknownUntil);
    } else if (found == null || allowed < found.offset()) {
      // Until the token is known the group must stay as it is, or a restart would hide a failure.
      return null;
    }
    return new OffsetAndMetadata(found.offset(), metadata + found.metadata());
  }

  private long afterEmpty(long offset) {
    return offset >= empty.start() ? Math.max(offset, empty.end()) : offset;
  }

  Question ask(boolean periodic) {
    long idleAt = -1;
    if (periodic && resumed) {
      long now = waitingAt.getAsLong();
      idleAt = now == lastWaitingAt ? now : -1;
      lastWaitingAt = now;
    }
    Runnable release = described() ? alerts.holdMatches() : this::beginHoldingMatches;
    boolean newer = !described() || (read && highestRead >= producersKnownBelow);
    boolean endIsDue = mayReadEnd || periodic;
    boolean readsEnd = endIsDue && newer;
    mayReadEnd = endIsDue && !newer;
    Question question =
        new Question(
            this, !described(), readsEnd, read, newer, failing(), gap, idleAt, ++asked, release);
    gap = NO_GAP;
    read = false;
    return question;
  }

  /** Not before the first answer, or matches would stay held if the checks were then turned off. */
  private void beginHoldingMatches() {
    alerts.holdMatches().run();
  }

  /** The check did not reach the partition, so the next one asks the same again. */
  void unanswered(Question question) {
    gap = Math.min(gap, question.gap());
    if (question.first() || question.read()) {
      wasRead();
    }
  }

  /** From where the log has yet to be searched for a record after an idle position, or -1. */
  long unsearchedFrom(long idleAt) {
    return idleAt < 0 || recordFoundAfter == idleAt ? -1 : afterEmpty(idleAt);
  }

  void searched(long idleAt, Bounds range, boolean holdsRecord) {
    if (holdsRecord) {
      recordFoundAfter = idleAt;
    } else {
      empty = new Bounds(idleAt, range.end());
    }
  }

  void answered(Question question, @Nullable Bounds found, @Nullable OffsetAndMetadata committed) {
    if (foundRecreated && question.failing()) {
      throw checks.failAsRecreated(id.topic(), checks.identity(id.topic()));
    }
    if (truncated != null && question.failing()) {
      throw truncated;
    }
    if (found != null) {
      bounds = found;
      boolean stillIdle = question.idleAt() >= 0 && question.idleAt() == waitingAt.getAsLong();
      long needed = Math.min(question.gap(), stillIdle ? question.idleAt() : NO_GAP);
      if (afterEmpty(needed) < found.start()) {
        commitLimit = Math.min(commitLimit, needed);
        throw SourceFailures.removed(id, afterEmpty(needed), found.start(), checks.group(), true);
      }
    }
    if (question.first()) {
      group = committed == null ? null : GroupOffset.of(committed);
      if (committed != null && group != null && isOwn(group)) {
        statusAtAssignment =
            requireNonNullElse(PartitionStatus.of(committed), PartitionStatus.NONE);
      }
      unknownUntil = group == null ? bounds().end() : isOwn(group) ? group.unknownUntil() : 0;
    }
    if (found != null && question.mayBeTransactional()) {
      producersKnownBelow = found.end();
    }
    commitLimit = commitLimit == NO_GAP ? NO_GAP : gap;
    confirmed = question.number();
    question.releaseMatches().run();
  }

  public void close() {
    checks.closed(this);
  }
}
