package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.common.Failure;
import io.firn.common.MetricsRegistry;
import io.firn.delivery.Delivery.Metric;
import io.firn.delivery.source.PartitionStatus;
import io.firn.delivery.source.SourceChecks;
import io.firn.delivery.source.SourcePartition;
import io.firn.delivery.source.TopicSettings;
import io.firn.row.TableName;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * One assigned partition: its channels, where it resumes, and how far its offset may be committed.
 */
final class PartitionState {
  final TopicPartition id;
  final Alerting.Partition alerts;
  final SourcePartition source;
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

  /** Those whose channel has opened since the assignment, also if it was then closed as idle. */
  private final Set<TableName> openedTables = new HashSet<>();

  private long rescued;
  private long rescuedBelow;

  /** Another table's channel may open before the one that the first record asked for. */
  private boolean firstChannelOpened;

  private boolean resumedFromToken;

  /** Where the consumer stood at the assignment, or NONE until the partition has begun. */
  private long assignedAt = ReadPosition.NONE;

  /** Where the next generation should start, once a recreated log has failed the task. */
  private long restartAt = ReadPosition.NONE;

  PartitionState(
      TopicPartition id,
      DeliveryDependencies dependencies,
      SourceChecks checks,
      MetricsRegistry<Metric> metrics,
      long now) {
    this.id = id;
    this.dependencies = dependencies;
    this.metrics = metrics;
    // A connector that stores no rows is like a routed one whose records name no table.
    boolean storesRows = dependencies.settings().storesRows();
    String renamed = storesRows ? dependencies.routing().renamedTopic(id.topic()) : null;
    routed = renamed == null;
    TopicSettings topic = dependencies.settings().topic(id.topic());
    alerts = dependencies.alerting().open(id, topic.generation(), topic.earliest());
    String table =
        renamed == null
            ? (storesRows ? "routed" : "none")
            : Integer.toHexString(dependencies.layout().tableFor(renamed).toString().hashCode());
    source = checks.open(id, table, alerts, this::waitingAt);
    position = new ReadPosition(alerts, source);
    matching = new MatchingStart(alerts, routed, storesRows, now);
    turns = new ReadTurns(now);
    deadLetters = new DeadLetters(id);
    if (renamed != null) {
      channelFor(renamed);
    }
  }

  private long waitingAt() {
    return position.waitingAt();
  }

  boolean routed() {
    return routed;
  }

  /** Returns false until the group's offset is known and Kafka has described the log. */
  boolean begin() {
    if (assignedAt == ReadPosition.NONE && position.known() && alerts.ready() && source.ready()) {
      assignedAt = position.nextRow();
      if (routed) {
        resume(-1);
      } else if (source.described()) {
        position.advanceRows(source.bounds().start());
      }
    }
    return assignedAt != ReadPosition.NONE;
  }

  /** The token outranks the group, whose offset may have expired and been reset to the end. */
  private void resume(long token) {
    if (source.described()) {
      long offset = source.resumeAt(token, assignedAt);
      if (token < source.bounds().end()) {
        position.resumeRows(offset);
        return;
      }
    }
    if (token >= 0 || source.mustReadFromZero()) {
      position.rewindRows(token + 1);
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

  /** Whether the table may hold rows of this partition that neither a token nor the group shows. */
  boolean mayHaveLostPositionIn(TableName table) {
    return !openedTables.contains(table) && source.mayHaveLostPosition();
  }

  /** Rewinds to the first row that the channel's token does not cover. */
  void channelOpened(
      ChannelState channel, OffsetToken token, OffsetToken bookmark, long firstLost, long now) {
    position.rewindRows(firstLost);
    if (channels().stream().allMatch(ChannelState::everOpened)) {
      matching.endWaitForTokens(now);
    }
    openedTables.add(channel.key.table());
    if (resumesFrom(channel)) {
      firstChannelOpened = true;
      resumedFromToken = !routed && token.offset() >= 0;
      long groupOffset = position.nextRow();
      if (!routed) {
        resume(token.offset());
      }
      matching.firstChannelOpened(
          token, bookmark, resumedFromToken, groupOffset, position.nextRow(), now);
    }
    position.tokenFound(token.offset(), !routed);
  }

  /**
   * Moves past a record that was put.
   *
   * @param assigned all of the task's partitions, which a recreated topic also concerns
   */
  ReadPosition.Use read(
      SinkRecord record, long offset, Collection<PartitionState> assigned, long now) {
    source.wasRead(offset);
    if (source.failing()) {
      return ReadPosition.Use.NO_ROW;
    }
    if (!position.known() || offset < position.next()) {
      if (resumedFromToken || position.hasRead()) {
        source.failAsTruncated(recreatedLog(offset, assigned));
        return ReadPosition.Use.NO_ROW;
      }
      // The group's offset was beyond the log's end, and no token says that this is another log.
      position.startAt(offset);
      matching.logStartsAt(offset);
    }
    if (!dependencies.settings().storesRows()) {
      if (position.read(record, offset, true) == ReadPosition.Use.ROW) {
        position.advanceRows(offset + 1);
      }
      return ReadPosition.Use.NO_ROW;
    }
    boolean storedBefore = false;
    // A renamed connector must not raise the alerts of the rows that its predecessor stored.
    if (routed && offset >= alerts.position() && source.isOlderThanGroup(offset)) {
      ChannelState channel = channelFor(record.topic());
      if (!channel.everOpened()) {
        matching.beginWaitForTokens(now);
        if (matching.waitsForTokens(now)) {
          position.passOver(offset);
          return ReadPosition.Use.NO_ROW;
        }
      }
      storedBefore = offset <= channel.lastRow() && !matching.foundMarks();
    }
    ReadPosition.Use use = position.read(record, offset, !storedBefore);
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

  boolean allChannelsOpen() {
    return channels().stream().allMatch(ChannelState::isOpen);
  }

  /** A batch that ends at 41 may be appended once this is 42 or more. */
  long appendLimit() {
    return Math.min(deadLetters.firstUnacknowledged(), alerts.journaledBelow());
  }

  /**
   * What to commit, or null if there must be no commit now.
   *
   * @param consumed Connect's own position, above which it ignores a commit
   * @param seekPending whether Connect has yet to apply the last seek, so that its position is
   *     stale
   */
  @Nullable OffsetAndMetadata toCommit(long consumed, boolean seekPending, long now) {
    if (!position.known()) {
      position.startAt(consumed);
    }
    if (!alerts.ready() || !source.ready()) {
      return null;
    }
    if (restartAt != ReadPosition.NONE || source.recreated()) {
      long offset = source.recreated() ? 0 : Math.min(restartAt, consumed);
      return new OffsetAndMetadata(offset, alerts.commitMetadata());
    }
    if (!seekPending) {
      position.consumedUpTo(consumed);
    }
    if (matching.holdsCommits(now)) {
      return null;
    }
    long limit = Math.min(firstUnstored(), deadLetters.firstUnacknowledged());
    long allowed = Math.min(consumed, Math.min(limit, matching.commitLimit()));
    return source.commit(allowed, alerts.commitMetadata());
  }

  /**
   * Counts a rescued record as its row is made, since the last commit comes before the last rows
   * are stored. One that is read again, by this task or the next, is not counted again.
   */
  void countRescued(long offset) {
    if (offset >= Math.max(rescuedBelow, source.statusAtAssignment().rescuedBelow())) {
      rescued++;
      rescuedBelow = offset + 1;
    }
  }

  PartitionStatus status(long time, String task, long overdueMillis) {
    PartitionStatus before = source.statusAtAssignment();
    return new PartitionStatus(
        time,
        task,
        overdueMillis,
        before.rescued() + rescued,
        Math.max(before.rescuedBelow(), rescuedBelow),
        before.rejected() + metrics.get(Metric.ROWS_REJECTED),
        channels().stream()
            .filter(ChannelState::isFailing)
            .map(ChannelState::lastError)
            .findFirst()
            .orElse(""));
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
    source.close();
    alerts.close();
  }
}
