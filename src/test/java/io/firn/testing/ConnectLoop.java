package io.firn.testing;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.metrics.PluginMetrics;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * A model of the worker's loop around one sink task, traps included: rewinds wait for the next poll
 * and overwrite the "last committed" offset, an unchanged commit is skipped, and a position outside
 * the log silently falls to auto.offset.reset. It runs on the caller's thread, and what the task
 * throws reaches the caller.
 */
public final class ConnectLoop implements AutoCloseable {
  /** A record that the task handed to the errant-record reporter. */
  public record DeadLetter(SinkRecord record, Throwable error) {}

  public final List<DeadLetter> deadLetters = new ArrayList<>();

  /** Stands in for the transforms; null drops the record. */
  public UnaryOperator<SinkRecord> transform = record -> record;

  public ErrantRecordReporter reporter =
      (record, error) -> {
        deadLetters.add(new DeadLetter(record, error));
        return CompletableFuture.completedFuture(null);
      };

  public int maxPollRecords = 500;

  /** Set once the group has moved on without this member, whose commits it then refuses. */
  public boolean fenced;

  private final Log log;
  private final SinkTask task;
  private final Map<String, String> config;
  private final Map<TopicPartition, Long> positions = new LinkedHashMap<>();
  private final Map<TopicPartition, OffsetAndMetadata> current = new HashMap<>();
  private final Map<TopicPartition, OffsetAndMetadata> lastCommitted = new HashMap<>();
  private final Map<TopicPartition, Long> rewinds = new HashMap<>();
  private final Set<TopicPartition> paused = new HashSet<>();
  private boolean commitRequested;
  private boolean stopped;
  private int polls;

  /** Set the public fields, then call {@link #start}. */
  public ConnectLoop(Log log, SinkTask task, Map<String, String> config) {
    this.log = log;
    this.task = task;
    this.config = config;
  }

  /** Starts the task on every partition of the log. */
  public ConnectLoop start() {
    return start(log.partitions());
  }

  public ConnectLoop start(Collection<TopicPartition> partitions) {
    task.initialize(new Context());
    task.start(new HashMap<>(config));
    assign(partitions);
    return this;
  }

  /** Loops until the group's offsets have passed every record. */
  public void drain() {
    runUntil(log::noLag);
  }

  /** Loops, committing every 200 ms, until the condition holds after a commit. */
  public void runUntil(BooleanSupplier condition) {
    long deadline = System.nanoTime() + Duration.ofMinutes(3).toNanos();
    do {
      if (System.nanoTime() > deadline) {
        throw new AssertionError("Still waiting; positions " + positions + ", group " + log.group);
      }
      long commitAt = System.nanoTime() + Duration.ofMillis(200).toNanos();
      while (System.nanoTime() < commitAt) {
        if (step() == 0) {
          LockSupport.parkNanos(Duration.ofMillis(10).toNanos());
        }
      }
      commit();
    } while (!condition.getAsBoolean());
  }

  /**
   * One turn: a commit if the task asked, rewinds, a poll and a put. Returns the records polled.
   */
  public int step() {
    if (commitRequested) {
      commit();
    }
    rewind();
    List<SinkRecord> batch = new ArrayList<>();
    Map<TopicPartition, OffsetAndMetadata> delivered = new HashMap<>();
    List<TopicPartition> order = new ArrayList<>(positions.keySet());
    Collections.rotate(order, polls++);
    int polled = 0;
    for (TopicPartition partition : order) {
      if (paused.contains(partition)) {
        continue;
      }
      if (positions.get(partition) > log.end(partition)
          || positions.get(partition) < log.start(partition)) {
        positions.put(partition, log.resetOffset(partition));
      }
      for (SinkRecord stored : log.records(partition).tailMap(positions.get(partition)).values()) {
        if (polled == maxPollRecords) {
          break;
        }
        polled++;
        positions.put(partition, stored.kafkaOffset() + 1);
        delivered.put(partition, new OffsetAndMetadata(stored.kafkaOffset() + 1));
        SinkRecord record = transform.apply(copy(stored));
        if (record != null) {
          batch.add(record);
        }
      }
    }
    task.put(batch);
    current.putAll(delivered);
    return polled;
  }

  private static SinkRecord copy(SinkRecord r) {
    return r.newRecord(
        r.topic(),
        r.kafkaPartition(),
        r.keySchema(),
        r.key(),
        r.valueSchema(),
        r.value(),
        r.timestamp());
  }

  public void commit() {
    commit(positions.keySet());
    commitRequested = false;
  }

  private void commit(Collection<TopicPartition> partitions) {
    if (partitions.isEmpty()) {
      return;
    }
    Map<TopicPartition, OffsetAndMetadata> offered = new HashMap<>(current);
    offered.keySet().retainAll(partitions);
    Map<TopicPartition, OffsetAndMetadata> answer = task.preCommit(new HashMap<>(offered));
    if (answer == null || answer.isEmpty()) {
      return;
    }
    Map<TopicPartition, OffsetAndMetadata> baseline = new HashMap<>(lastCommitted);
    baseline.keySet().retainAll(partitions);
    Map<TopicPartition, OffsetAndMetadata> commit = new HashMap<>(baseline);
    answer.forEach(
        (partition, offset) -> {
          if (offered.containsKey(partition)
              && offset.offset() <= offered.get(partition).offset()) {
            commit.put(partition, offset);
          }
        });
    if (!commit.equals(baseline) && !fenced) {
      lastCommitted.putAll(commit);
      commit.forEach((partition, offset) -> log.group.put(partition, offset.offset()));
      commit.forEach((partition, offset) -> log.groupMetadata.put(partition, offset.metadata()));
    }
  }

  public void assign(Collection<TopicPartition> partitions) {
    rewind();
    partitions.forEach(
        partition ->
            seek(partition, log.group.getOrDefault(partition, log.resetOffset(partition))));
    paused.retainAll(positions.keySet());
    if (!partitions.isEmpty()) {
      task.open(List.copyOf(partitions));
      rewind();
    }
  }

  /** A rebalance takes the partitions in good order. */
  public void revoke(Collection<TopicPartition> partitions) {
    rewind();
    commit(partitions);
    lose(partitions);
  }

  /** The partitions have moved already, so there is no commit. */
  public void lose(Collection<TopicPartition> partitions) {
    rewind();
    List<TopicPartition> lost = List.copyOf(partitions);
    task.close(lost);
    lost.forEach(positions::remove);
  }

  private void rewind() {
    rewinds.forEach((partition, offset) -> seek(assigned(partition), offset));
    rewinds.clear();
  }

  private void seek(TopicPartition partition, long offset) {
    positions.put(partition, offset);
    current.put(partition, new OffsetAndMetadata(offset));
    lastCommitted.put(partition, new OffsetAndMetadata(offset));
  }

  private TopicPartition assigned(TopicPartition partition) {
    if (!positions.containsKey(partition)) {
      throw new IllegalStateException("No current assignment for partition " + partition);
    }
    return partition;
  }

  public Set<TopicPartition> assignment() {
    return Collections.unmodifiableSet(positions.keySet());
  }

  public boolean isPaused(TopicPartition partition) {
    return paused.contains(partition);
  }

  /** A clean shutdown, which is also what follows a failed put. */
  @Override
  public void close() {
    if (!stopped) {
      stopped = true;
      try {
        commit();
        task.close(List.copyOf(positions.keySet()));
      } finally {
        task.stop();
      }
    }
  }

  private final class Context implements SinkTaskContext {
    @Override
    public Map<String, String> configs() {
      return config;
    }

    @Override
    public void offset(Map<TopicPartition, Long> offsets) {
      rewinds.putAll(offsets);
    }

    @Override
    public void offset(TopicPartition partition, long offset) {
      rewinds.put(partition, offset);
    }

    @Override
    public void timeout(long millis) {}

    @Override
    public Set<TopicPartition> assignment() {
      return Set.copyOf(positions.keySet());
    }

    @Override
    public void pause(TopicPartition... partitions) {
      for (TopicPartition partition : partitions) {
        paused.add(assigned(partition));
      }
    }

    @Override
    public void resume(TopicPartition... partitions) {
      for (TopicPartition partition : partitions) {
        paused.remove(assigned(partition));
      }
    }

    @Override
    public void requestCommit() {
      commitRequested = true;
    }

    @Override
    public ErrantRecordReporter errantRecordReporter() {
      return reporter;
    }

    @Override
    public PluginMetrics pluginMetrics() {
      throw new NoSuchMethodError("A 3.6 worker has no pluginMetrics");
    }
  }
}
