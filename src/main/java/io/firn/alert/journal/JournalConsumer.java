package io.firn.alert.journal;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A member of the consumer group that decides which task detects on each partition of the journal.
 * One thread uses it at a time. It reports errors as {@link Journal} does.
 */
public interface JournalConsumer extends AutoCloseable {
  /**
   * The partitions given by the last rebalance that completed, or none once the group has dropped
   * this member. It changes only during {@link #poll}.
   */
  Set<Integer> assignment();

  /**
   * Keeps the membership alive, and returns records in offset order within each partition.
   *
   * <p>A position that retention has passed is read from the partition's start, so the caller sees
   * the gap in the offsets. A position past the partition's end is a fatal failure, since the
   * journal was then recreated or truncated.
   *
   * @param positions the next offset to read, by partition. Other partitions are not read.
   */
  List<Journal.Read> poll(Map<Integer, Long> positions, Duration timeout);

  /** The group's committed offset, or null if it has none. */
  @Nullable Long committed(int partition);

  /** Returns false if a rebalance got in the way. */
  boolean commit(int partition, long offset);

  /** Leaves the group, waiting half a second at most. */
  @Override
  void close();
}
