package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.alert.PartitionAlerts;
import io.firn.common.Failure;
import io.firn.row.TableName;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** One assigned partition: which records are wanted, and how far the group's offset may go. */
final class Partition {
  /** What rows make of a record that has arrived. */
  enum Turn {
    NOW,
    /** It will be read again after a rewind. */
    LATER,
    /** It is only being read for the alerts' sake. */
    DONE
  }

  final TopicPartition id;
  final int generation;
  final Cursor cursor = new Cursor();
  final Counters counters;
  final DeadLetters deadLetters;

  /**
   * Whether all rows go to one table that is known beforehand, so its token says where to start.
   */
  final boolean direct;

  /** In order of first use. */
  final Map<TableName, Lane> lanes = new LinkedHashMap<>();

  final Map<String, Lane> lanesByTopic = new HashMap<>();
  boolean paused;

  /** Whether an alert has been pending here, so that there is something for a bookmark to say. */
  boolean raised;

  private final @Nullable Alerting alerting;
  private volatile @Nullable PartitionAlerts alerts;
  private boolean resumed;
  private boolean resumedFromToken;

  /** See {@link #anchored}. */
  private long anchor;

  /** A stored row to move the anchor to, since the latest may always be ahead of the alerts. */
  private long nextAnchor = Long.MAX_VALUE;

  /** Where a recreated log starts, once that has failed the task. */
  private long restartAt = Cursor.NONE;

  Partition(
      TopicPartition id,
      int generation,
      boolean direct,
      @Nullable Alerting alerting,
      Counters task) {
    this.id = id;
    this.generation = generation;
    this.direct = direct;
    this.alerting = alerting;
    counters = new Counters(task);
    deadLetters = new DeadLetters(id);
  }

  /** Whether this lane's tokens are the ones that the partition is waiting for to resume. */
  boolean resumesFrom(Lane lane) {
    return !resumed && lanes.values().iterator().next() == lane;
  }

  void opened(Lane lane, Writer writer, Token token, Token bookmark) {
    cursor.rewindRows(lane.opened(writer, token));
    if (resumesFrom(lane)) {
      resumed = true;
      resumedFromToken = direct && token.offset() >= 0;
      if (resumedFromToken) {
        // The token outranks the group, whose offset may have expired and been reset to the end.
        cursor.rewindRows(token.offset() + 1);
      }
      if (resumedFromToken && token.mark() == null) {
        startAlerts(token.offset() + 1, List.of());
      } else {
        startAlerts(
            cursor.rows(),
            Stream.of(token.mark(), bookmark.mark()).filter(Objects::nonNull).toList());
      }
    }
    cursor.found(token.offset(), direct, alertsPosition());
  }

  private void startAlerts(long doneBelow, List<String> marks) {
    anchor = doneBelow;
    if (alerting != null) {
      closeAlerts();
      alerts = alerting.open(id, generation, doneBelow, marks);
    }
  }

  /** Whether the record lies below the position, where only another log can have put it. */
  boolean isFromAnotherLog(long offset) {
    return offset < cursor.next() && (resumedFromToken || cursor.hasRead());
  }

  /** Moves past the record, showing it to the alerts if they are ready for it. */
  Turn admit(SinkRecord record, long offset) {
    if (!cursor.started() || offset < cursor.next()) {
      // The group's offset was not in this log, and with no token nothing else speaks against it.
      cursor.startAt(offset);
      if (resumed) {
        startAlerts(offset, List.of());
      }
    }
    cursor.reached(offset);
    long expected = cursor.next();
    cursor.passed(offset);
    PartitionAlerts watching = alerts;
    if (watching != null) {
      if (watching.position() < expected) {
        return Turn.DONE;
      }
      watching.accept(record);
    }
    if (offset < cursor.rows()) {
      return Turn.DONE;
    }
    if (cursor.rows() < expected) {
      return Turn.LATER;
    }
    cursor.advanceRows(offset);
    return Turn.NOW;
  }

  /** Ends this put's batches. */
  void seal() {
    raised |= firstPendingAlert() != Long.MAX_VALUE;
    for (Lane lane : lanes.values()) {
      if (lane.filling()) {
        lane.seal(alertMark());
      }
    }
  }

  /** The offset that the caller must now seek to, or {@link Cursor#NONE}. */
  long seek() {
    return cursor.seek(alertsPosition());
  }

  /**
   * The offset to commit, or {@link Cursor#NONE} if the runtime would accept no safe one.
   *
   * @param consumed the runtime's own position, which also passes what the transforms dropped
   * @param seeking whether the runtime has yet to apply the last seek
   */
  long committable(long consumed, boolean seeking) {
    if (restartAt != Cursor.NONE) {
      return Math.min(restartAt, consumed);
    }
    if (!cursor.started()) {
      cursor.startAt(consumed);
    } else if (!seeking && consumed > cursor.next()) {
      cursor.reached(consumed - 1);
    }
    long limit = Math.min(consumed, cursor.commitLimit(alertsPosition(), seeking));
    limit = Math.min(limit, Math.min(deadLetters.firstUnacknowledged(), firstPendingAlert()));
    limit = Math.min(limit, firstUncommitted());
    return resumed && alerting != null && alerting.stateful() ? anchored(limit, consumed) : limit;
  }

  /**
   * Windows can be rebuilt only from a mark, and the next owner finds one only in the token of the
   * first channel that it opens. So unless that channel is known and has a mark, the group's offset
   * rests on a stored row whose channel has one or, before there is any, where the windows began.
   */
  private long anchored(long limit, long consumed) {
    for (Lane lane : lanes.values()) {
      Token token = lane.committed();
      if (token.mark() != null && direct) {
        // Kept up, for the day that the table is replaced and takes the token with it.
        anchor = Math.max(anchor, limit);
        return limit;
      }
      if (token.mark() != null && token.offset() < limit) {
        anchor = Math.max(anchor, token.offset());
      } else if (token.mark() != null) {
        nextAnchor = Math.min(nextAnchor, token.offset());
      }
    }
    if (nextAnchor < limit) {
      anchor = Math.max(anchor, nextAnchor);
      nextAnchor = Long.MAX_VALUE;
    }
    if (direct) {
      return Math.min(anchor, limit);
    }
    return anchor <= consumed ? anchor : Cursor.NONE;
  }

  /**
   * Gives up on a log that is not the tokens' own, and points the last commit at where the next
   * generation should begin.
   *
   * @param offset of the record that gave it away
   * @param all the task's partitions
   */
  Failure anotherLog(long offset, Collection<Partition> all) {
    if (cursor.probingAhead()) {
      // Only the visit to the token failed. The group's offset, perhaps a mirror's, still stands.
      restartAt = cursor.rows();
    } else {
      restartAt = offset;
      // A whole topic is recreated at once, and its other partitions have yet to show it.
      for (Partition other : all) {
        boolean inNewLog = other.cursor.hasRead() && !cursor.hasRead();
        if (offset == 0 && other.id.topic().equals(id.topic()) && !inNewLog) {
          other.restartAt = 0;
        }
      }
    }
    return Failure.fatal(
        ("Topic %s, partition %d gave offset %d where %d or higher was expected, so the topic was"
                + " recreated or truncated, or this is another cluster. Nothing was discarded. To"
                + " load this log from offset %d, add %s:%d to %s.")
            .formatted(
                id.topic(),
                id.partition(),
                offset,
                cursor.next(),
                restartAt,
                id.topic(),
                generation + 1,
                DeliverySettings.GENERATION));
  }

  /** Closes quiet lanes but the last. One that is needed again opens as a new one does. */
  void retireLanesUnusedSince(long time) {
    for (Iterator<Lane> all = lanes.values().iterator(); all.hasNext() && lanes.size() > 1; ) {
      Lane lane = all.next();
      if (lane.usedAt < time && lane.state == Lane.State.OPEN && !lane.hasUncommitted()) {
        lane.close(Lane.State.GONE);
        all.remove();
        lanesByTopic.clear();
      }
    }
  }

  long firstUncommitted() {
    long first = Long.MAX_VALUE;
    for (Lane lane : lanes.values()) {
      first = Math.min(first, lane.firstUncommitted());
    }
    return first;
  }

  private long alertsPosition() {
    PartitionAlerts watching = alerts;
    return watching == null ? Long.MAX_VALUE : watching.position();
  }

  private long firstPendingAlert() {
    PartitionAlerts watching = alerts;
    return watching == null ? Long.MAX_VALUE : watching.firstPending();
  }

  @Nullable String alertMark() {
    PartitionAlerts watching = alerts;
    return watching == null ? null : watching.mark();
  }

  Map<String, LongSupplier> alertMetrics() {
    PartitionAlerts watching = alerts;
    return watching == null ? Map.of() : watching.metrics();
  }

  void close() {
    lanes.values().forEach(lane -> lane.close(Lane.State.GONE));
    closeAlerts();
  }

  private void closeAlerts() {
    PartitionAlerts watching = alerts;
    if (watching != null) {
      watching.close();
    }
  }
}
