package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.common.Failure;
import io.firn.common.MetricsRegistry;
import io.firn.delivery.Delivery.Metric;
import io.firn.row.TableName;
import java.util.Collection;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * One assigned partition: its channels, where it resumes, and how far its offset may be committed.
 */
final class PartitionState {
  final TopicPartition id;
  final Alerting.Partition alerts;
  final ReadPosition position;
  final ReadTurns turns;
  final MatchingStart matching;
  final DeadLetters deadLetters;
  final MetricsRegistry<Metric> metrics;

  private final DeliveryDependencies dependencies;

  /**
   * Whether only a record can tell its table. If not, the one channel's token says where to start.
   */
  private final boolean routed;

  /** In order of first use. */
  private final Map<TableName, ChannelState> channels = new LinkedHashMap<>();

  private final Map<String, ChannelState> channelsByRenamedTopic = new HashMap<>();
  private boolean firstChannelOpened;
  private boolean resumedFromToken;

  /** Where the next generation should start, once a recreated log has failed the task. */
  private long restartAt = ReadPosition.NONE;

  PartitionState(
      TopicPartition id,
      DeliveryDependencies dependencies,
      MetricsRegistry<Metric> metrics,
      long now) {
    this.id = id;
    this.dependencies = dependencies;
    this.metrics = metrics;
    String renamed = dependencies.routing().renamedTopic(id.topic());
    routed = renamed == null;
    alerts = dependencies.alerting().open(id, dependencies.settings().generation(id.topic()));
    position = new ReadPosition(alerts);
    matching = new MatchingStart(alerts, routed, now);
    turns = new ReadTurns(now);
    deadLetters = new DeadLetters(id);
    if (renamed != null) {
      channelFor(renamed);
    }
  }

  /** The channel for records that have this topic after the transforms. A new one starts closed. */
  ChannelState channelFor(String renamed) {
    ChannelState channel = channelsByRenamedTopic.get(renamed);
    if (channel == null) {
      ChannelKey key = dependencies.key(id, renamed);
      channel = channels.computeIfAbsent(key.table(), table -> new ChannelState(this, key));
      channelsByRenamedTopic.put(renamed, channel);
    }
    return channel;
  }

  @Nullable ChannelState channelTo(TableName table) {
    return channels.get(table);
  }

  Collection<ChannelState> channels() {
    return channels.values();
  }

  /** Whether the partition is waiting for this channel's token to learn where it resumes. */
  boolean resumesFrom(ChannelState channel) {
    return !firstChannelOpened && channels().iterator().next() == channel;
  }

  /** Rewinds to the first row that the channel's token does not cover. */
  void channelOpened(
      ChannelState channel, OffsetToken token, OffsetToken bookmark, long firstLost, long now) {
    position.rewindRows(firstLost);
    if (resumesFrom(channel)) {
      firstChannelOpened = true;
      resumedFromToken = !routed && token.offset() >= 0;
      if (resumedFromToken) {
        // The token outranks the group, whose offset may have expired and been reset to the end.
        position.rewindRows(token.offset() + 1);
      }
      matching.firstChannelOpened(token, bookmark, resumedFromToken, position.nextRow(), now);
    }
    position.tokenFound(token.offset(), !routed);
  }

  /**
   * Moves past a record that was put.
   *
   * @param assigned all of the task's partitions, which a recreated topic also concerns
   */
  ReadPosition.Use read(SinkRecord record, long offset, Collection<PartitionState> assigned) {
    if (!position.known() || offset < position.next()) {
      if (resumedFromToken || position.hasRead()) {
        throw recreatedLog(offset, assigned);
      }
      // The group's offset was beyond the log's end, and no token says that this is another log.
      position.startAt(offset);
      matching.logStartsAt(offset);
    }
    ReadPosition.Use use = position.read(record, offset);
    return turns.matchesOnly() ? ReadPosition.Use.NO_ROW : use;
  }

  /** The failure for a record below the position. The last commit then says where to start anew. */
  private Failure recreatedLog(long offset, Collection<PartitionState> assigned) {
    if (position.verifyingToken()) {
      // Only the token is out of range. The group's offset, perhaps set by a mirror, still stands.
      restartAt = position.nextRow();
    } else {
      restartAt = offset;
      // A whole topic is recreated at once, and its other partitions have yet to show it.
      for (PartitionState other : assigned) {
        boolean inNewLog = other.position.hasRead() && !position.hasRead();
        if (offset == 0 && other.id.topic().equals(id.topic()) && !inNewLog) {
          other.restartAtZero();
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
                position.next(),
                restartAt,
                id.topic(),
                dependencies.settings().generation(id.topic()) + 1,
                DeliverySettings.GENERATION));
  }

  private void restartAtZero() {
    restartAt = 0;
  }

  /** A batch that ends at 41 may be appended once this is 42 or more. */
  long appendLimit() {
    return Math.min(deadLetters.firstUnacknowledged(), alerts.journaledBelow());
  }

  /**
   * The offset to commit, or {@link ReadPosition#NONE} if there must be no commit now.
   *
   * @param consumed Connect's own position, above which it ignores a commit
   * @param seekPending whether Connect has yet to apply the last seek, so that its position is
   *     stale
   */
  long offsetToCommit(long consumed, boolean seekPending, long now) {
    if (!position.known()) {
      position.startAt(consumed);
    }
    if (!alerts.ready()) {
      return ReadPosition.NONE;
    }
    if (restartAt != ReadPosition.NONE) {
      return Math.min(restartAt, consumed);
    }
    if (!seekPending) {
      position.consumedUpTo(consumed);
    }
    if (matching.holdsCommits(now)) {
      return ReadPosition.NONE;
    }
    long limit = Math.min(firstUnstored(), deadLetters.firstUnacknowledged());
    return Math.min(consumed, Math.min(limit, matching.commitLimit()));
  }

  /** The lowest offset that a rewind may still go back to for a row. */
  long firstUnstored() {
    long first = position.nextRow();
    for (ChannelState channel : channels()) {
      first = Math.min(first, channel.firstUncommitted());
    }
    return first;
  }

  /**
   * Closes idle channels, except the last one. One that is needed again opens as a new one does.
   */
  void releaseChannelsIdleSince(long time) {
    for (Iterator<ChannelState> all = channels().iterator();
        channels.size() > 1 && all.hasNext(); ) {
      ChannelState channel = all.next();
      if (channel.idleSince(time)) {
        channel.release();
        all.remove();
        channelsByRenamedTopic.clear();
      }
    }
  }

  void close() {
    channels().forEach(ChannelState::release);
    metrics.withdraw();
    alerts.close();
  }
}
