package io.firn.delivery;

import io.firn.schema.Fit;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The progress of one partition's rows into one table, across reopenings of their channel. */
final class ChannelState {
  /** In any state but OPEN the lane takes no rows, and its partition is paused. */
  enum State {
    /** To be opened at {@link #openAt}. */
    CLOSED,
    OPENING,
    OPEN,
    /** The table is being read again, in case it now takes a record that its old shape refused. */
    CHECKING,
    /** The table is being altered, after which the channel is reopened. */
    ALTERING,
    /** The partition has left this task. Read by other threads, which then drop their work. */
    GONE
  }

  final PartitionState partition;
  final ChannelKey key;
  final RetryState trouble = new RetryState();
  volatile State state = State.CLOSED;
  long openAt = Long.MIN_VALUE;
  long usedAt;

  /** Whether the last failure is known to be another writer's doing. */
  boolean taken;

  /** The server's count of skipped rows when last seen, or -1. */
  long skippedRows = -1;

  /** Records up to this offset were read before the table last was. */
  long shapeKnownThrough = -1;

  long shapeCheckDueAt = Long.MIN_VALUE;

  private final Deque<Batch> uncommitted = new ArrayDeque<>();
  private final Deque<Batch> unsent = new ArrayDeque<>();
  private final NavigableMap<Long, String> refused = new TreeMap<>();
  private @Nullable ChannelSession writer;
  private @Nullable Batch filling;
  private OffsetToken committed = OffsetToken.NONE;

  /** The channel holds, or has been promised, every row up to this offset. */
  private long written = -1;

  ChannelState(PartitionState partition, ChannelKey key) {
    this.partition = partition;
    this.key = key;
  }

  @Nullable ChannelSession writer() {
    return writer;
  }

  OffsetToken committed() {
    return committed;
  }

  long written() {
    return written;
  }

  /** Starts again from the token, and returns the first offset that was lost or Long.MAX_VALUE. */
  long opened(ChannelSession opened, OffsetToken token) {
    commit(token);
    long lost = firstUncommitted();
    uncommitted.clear();
    writer = opened;
    committed = token;
    written = token.offset();
    state = State.OPEN;
    return lost;
  }

  /** Drops uncommitted rows, but keeps their offsets until a new opening tells which got in. */
  void close(State then) {
    state = then;
    if (writer != null) {
      writer.close();
      writer = null;
    }
    unsent.clear();
    for (Batch batch : uncommitted) {
      batch.takeRows();
      batch.release(partition.counters);
    }
  }

  void add(long offset, Fit.Row row, long now) {
    if (filling == null) {
      filling = new Batch(now);
      usedAt = now;
    }
    filling.add(offset, row);
    written = offset;
  }

  boolean filling() {
    return filling != null;
  }

  /** Ends the batch of this put. */
  void seal(@Nullable String alertMark) {
    if (filling != null) {
      filling.seal(alertMark);
      partition.counters.add(Counters.Name.BUFFERED_BYTES, filling.bytes());
      uncommitted.add(filling);
      unsent.add(filling);
      filling = null;
    }
  }

  /** The next batch to append, unless its token would pass an unacknowledged dead letter. */
  @Nullable Batch nextToSend() {
    Batch batch = unsent.peek();
    return batch != null
            && batch.last()
                < Math.min(
                    partition.deadLetters.firstUnacknowledged(), partition.alerts.journaledBelow())
        ? unsent.remove()
        : null;
  }

  void commit(OffsetToken token) {
    if (token.offset() <= committed.offset()) {
      return;
    }
    committed = token;
    trouble.clear();
    refused.headMap(token.offset(), true).clear();
    while (!uncommitted.isEmpty()
        && uncommitted.element().commitThrough(token.offset(), partition.counters)) {
      uncommitted.remove().release(partition.counters);
    }
  }

  /** Remembers rows that the client refused, to be reported when a rewind brings them back. */
  void refuse(Map<Long, String> reasons) {
    refused.putAll(reasons);
  }

  @Nullable String refusal(long offset) {
    return refused.isEmpty() ? null : refused.get(offset);
  }

  boolean hasUncommitted() {
    return !uncommitted.isEmpty();
  }

  long firstUncommitted() {
    return uncommitted.isEmpty() ? Long.MAX_VALUE : uncommitted.element().firstUncommitted();
  }

  /** When the oldest uncommitted row was read, or Long.MAX_VALUE. */
  long oldestAt() {
    return uncommitted.isEmpty() ? Long.MAX_VALUE : uncommitted.element().createdAt;
  }

  @Override
  public String toString() {
    return "topic %s, partition %d, table %s".formatted(key.topic(), key.partition(), key.table());
  }
}
