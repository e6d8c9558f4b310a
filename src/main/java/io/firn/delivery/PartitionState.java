package io.firn.delivery;

import io.firn.alert.Alerting;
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

/** One assigned partition: which records are wanted, and how far the group's offset may go. */
final class PartitionState {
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
  final ReadPosition cursor = new ReadPosition();
  final Counters counters;
  final DeadLetters deadLetters;

  /**
   * Whether all rows go to one table that is known beforehand, so its token says where to start.
   */
  final boolean direct;

  /** In order of first use. */
  final Map<TableName, ChannelState> lanes = new LinkedHashMap<>();

  final Map<String, ChannelState> lanesByTopic = new HashMap<>();
  boolean paused;

  final Alerting.Partition alerts;
  private boolean resumed;
  private boolean resumedFromToken;

  /** Where a recreated log starts, once that has failed the task. */
  private long restartAt = ReadPosition.NONE;

  PartitionState(
      TopicPartition id, int generation, boolean direct, Alerting alerting, Counters task) {
    this.id = id;
    this.generation = generation;
    this.direct = direct;
    alerts = alerting.open(id, generation);
    counters = new Counters(task);
    deadLetters = new DeadLetters(id);
  }

  /** Whether this lane's tokens are the ones that the partition is waiting for to resume. */
  boolean resumesFrom(ChannelState lane) {
    return !resumed && lanes.values().iterator().next() == lane;
  }

  void opened(ChannelState lane, ChannelSession writer, OffsetToken token, OffsetToken bookmark) {
    cursor.rewindRows(lane.opened(writer, token));
    if (resumesFrom(lane)) {
      resumed = true;
      resumedFromToken = direct && token.offset() >= 0;
      if (resumedFromToken) {
        // The token outranks the group, whose offset may have expired and been reset to the end.
        cursor.rewindRows(token.offset() + 1);
      }
      if (resumedFromToken && token.mark() == null) {
        alerts.start(token.offset() + 1, List.of());
      } else {
        alerts.start(
            cursor.rows(),
            Stream.of(token.mark(), bookmark.mark()).filter(Objects::nonNull).toList());
      }
    }
    cursor.found(token.offset(), direct, alerts.position());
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
        alerts.start(offset, List.of());
      }
    }
    cursor.reached(offset);
    long expected = cursor.next();
    cursor.passed(offset);
    if (alerts.position() < expected) {
      return Turn.DONE;
    }
    alerts.accept(record);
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
    for (ChannelState lane : lanes.values()) {
      if (lane.filling()) {
        lane.seal(null);
      }
    }
  }

  /** The offset that the caller must now seek to, or {@link ReadPosition#NONE}. */
  long seek() {
    return cursor.seek(alerts.position());
  }

  /**
   * The offset to commit, or {@link ReadPosition#NONE} if the runtime would accept no safe one.
   *
   * @param consumed the runtime's own position, which also passes what the transforms dropped
   * @param seeking whether the runtime has yet to apply the last seek
   */
  long committable(long consumed, boolean seeking) {
    if (restartAt != ReadPosition.NONE) {
      return Math.min(restartAt, consumed);
    }
    if (!cursor.started()) {
      cursor.startAt(consumed);
    } else if (!seeking && consumed > cursor.next()) {
      cursor.reached(consumed - 1);
    }
    long limit = Math.min(consumed, cursor.commitLimit(alerts.position(), seeking));
    limit = Math.min(limit, Math.min(deadLetters.firstUnacknowledged(), alerts.journaledBelow()));
    limit = Math.min(limit, firstUncommitted());
    return limit;
  }

  /**
   * Gives up on a log that is not the tokens' own, and points the last commit at where the next
   * generation should begin.
   *
   * @param offset of the record that gave it away
   * @param all the task's partitions
   */
  Failure anotherLog(long offset, Collection<PartitionState> all) {
    if (cursor.probingAhead()) {
      // Only the visit to the token failed. The group's offset, perhaps a mirror's, still stands.
      restartAt = cursor.rows();
    } else {
      restartAt = offset;
      // A whole topic is recreated at once, and its other partitions have yet to show it.
      for (PartitionState other : all) {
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
    for (Iterator<ChannelState> all = lanes.values().iterator();
        all.hasNext() && lanes.size() > 1; ) {
      ChannelState lane = all.next();
      if (lane.usedAt < time && lane.state == ChannelState.State.OPEN && !lane.hasUncommitted()) {
        lane.close(ChannelState.State.GONE);
        all.remove();
        lanesByTopic.clear();
      }
    }
  }

  long firstUncommitted() {
    long first = Long.MAX_VALUE;
    for (ChannelState lane : lanes.values()) {
      first = Math.min(first, lane.firstUncommitted());
    }
    return first;
  }

  Map<String, LongSupplier> alertMetrics() {
    return alerts.metrics();
  }

  void close() {
    lanes.values().forEach(lane -> lane.close(ChannelState.State.GONE));
    alerts.close();
  }
}
