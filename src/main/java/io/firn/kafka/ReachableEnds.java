package io.firn.kafka;

import static java.util.Objects.requireNonNull;

import io.firn.alert.SourceTopics.Log;
import io.firn.kafka.RecordReader.Range;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the partitions in which a task is short of the end, and yet has nothing left to read. With
 * a last record at 7 and a transaction's marker at 8, the log ends at 9 and the task stays at 8.
 * Only a fetch can tell that from a task that is behind, so a position that has not moved since the
 * last call is fetched from.
 */
final class ReachableEnds {
  /** Compaction or retention may remove the record that a paused task has yet to read. */
  private static final Duration RECHECK = Duration.ofSeconds(30);

  /**
   * What is known about the offsets from a task's position on.
   *
   * @param emptyUntil there is no record from the position up to this offset, exclusive
   * @param fetchAfterNanos no fetch is needed before this time, since the last one found a record
   */
  private record Ahead(String incarnation, long position, long emptyUntil, long fetchAfterNanos) {
    Ahead with(long newEmptyUntil, long newFetchAfterNanos) {
      return new Ahead(incarnation, position, newEmptyUntil, newFetchAfterNanos);
    }
  }

  private final RecordReader reader;
  private final Map<TopicPartition, Ahead> known = new HashMap<>();

  /** The reader has the isolation level of the task's consumer. */
  ReachableEnds(RecordReader reader) {
    this.reader = reader;
  }

  /** The logs, each ending at the task's position if no record lies beyond that. */
  Map<TopicPartition, Log> apply(
      Map<TopicPartition, Log> logs, Map<TopicPartition, Long> positions) {
    long now = System.nanoTime();
    Map<TopicPartition, Range> toFetch = new HashMap<>();
    logs.forEach(
        (partition, log) -> {
          long position = requireNonNull(positions.get(partition));
          Ahead ahead = known.get(partition);
          if (ahead == null
              || ahead.position() != position
              || !ahead.incarnation().equals(log.incarnation())) {
            known.put(partition, new Ahead(log.incarnation(), position, position, now));
          } else if (position >= 0) {
            long from = Math.max(ahead.emptyUntil(), log.start());
            known.put(partition, ahead.with(from, ahead.fetchAfterNanos()));
            if (from < log.end() && now - ahead.fetchAfterNanos() >= 0) {
              toFetch.put(partition, new Range(from, log.end()));
            }
          }
        });
    if (!toFetch.isEmpty()) {
      reader
          .holdRecords(toFetch)
          .forEach(
              (partition, holdsRecord) -> {
                Range range = requireNonNull(toFetch.get(partition));
                Ahead ahead = requireNonNull(known.get(partition));
                known.put(
                    partition,
                    holdsRecord
                        ? ahead.with(range.from(), now + RECHECK.toNanos())
                        : ahead.with(range.to(), now));
              });
    }
    Map<TopicPartition, Log> reachable = new HashMap<>(logs);
    reachable.replaceAll(
        (partition, log) -> {
          Ahead ahead = requireNonNull(known.get(partition));
          return ahead.position() < log.end() && ahead.emptyUntil() >= log.end()
              ? new Log(log.incarnation(), log.start(), ahead.position())
              : log;
        });
    return reachable;
  }
}
