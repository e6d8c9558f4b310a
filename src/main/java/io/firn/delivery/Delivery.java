package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.delivery.ChannelState.State;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * A task's exactly-once delivery, called as Connect calls the task and on its thread.
 *
 * <p>All state changes, seeks and fatal errors happen in {@link #put}: a seek from anywhere else
 * may hit a partition that has left, and the runtime swallows what preCommit throws.
 */
public final class Delivery {
  /**
   * The longest that a poll may keep {@link #put} waiting, when answers are expected and when not.
   */
  private static final long BUSY_POLL_MILLIS = 20;

  private static final long IDLE_POLL_MILLIS = 500;

  /** A transform that routes by date uses ever new tables, whose channels must not pile up. */
  private static final long IDLE_LANE_MILLIS = Duration.ofHours(1).toMillis();

  private static final Duration ALERT_DRAIN_LIMIT = Duration.ofMillis(1500);

  private final DeliveryDependencies sink;
  private final SinkTaskContext context;
  private final IoThreads workers;
  private final AsyncCalls jobs = new AsyncCalls();
  private final ChannelOpener recovery;
  private final TableEvolution evolution;
  private final RecordDispatcher intake;
  private final BatchSender outflow;
  private final Metrics metrics;
  private final Map<TopicPartition, PartitionState> partitions = new LinkedHashMap<>();

  /** Those with a seek from the last put, which the runtime applies only after a commit. */
  private final Set<PartitionState> seeking = new HashSet<>();

  private long sweepDueAt = Long.MIN_VALUE;
  private boolean waiting;

  public Delivery(
      DeliveryDependencies sink, SinkTaskContext context, String connector, String task) {
    this(sink, context, connector, task, new PooledIoThreads(connector + "-" + task));
  }

  Delivery(
      DeliveryDependencies sink,
      SinkTaskContext context,
      String connector,
      String task,
      IoThreads workers) {
    this.sink = sink;
    this.context = context;
    this.workers = workers;
    recovery = new ChannelOpener(sink, workers, jobs);
    evolution = new TableEvolution(sink, workers, jobs, recovery);
    intake = new RecordDispatcher(sink, evolution, context.errantRecordReporter());
    outflow = new BatchSender(sink, workers, jobs, recovery);
    metrics = new Metrics(sink, connector, task, workers::now);
    context.timeout(IDLE_POLL_MILLIS);
  }

  /** Pauses the partitions until a commit has revealed where the group stands in them. */
  public void open(Collection<TopicPartition> assigned) {
    for (TopicPartition id : assigned) {
      String renamed = sink.routing().foresee(id.topic());
      PartitionState partition =
          new PartitionState(
              id,
              sink.settings().generation(id.topic()),
              renamed != null,
              sink.alerting(),
              metrics.task);
      partitions.put(id, partition);
      metrics.add(partition);
      if (renamed != null) {
        intake.lane(partition, renamed);
      }
      pause(partition, true);
    }
    context.requestCommit();
  }

  public void put(Collection<SinkRecord> records) {
    long now = workers.now();
    seeking.clear();
    Set<PartitionState> touched = new LinkedHashSet<>();
    try {
      take(records, touched, now);
    } finally {
      // Also before a bad record fails the task, so that the rows ahead of it are not forgotten.
      touched.forEach(PartitionState::seal);
    }
    touched.forEach(partition -> partition.lanes.values().forEach(outflow::send));
    evolution.alter(partitions.values());
    Alerting alerting = sink.alerting();
    alerting.poll();
    // Visiting every partition at each put would cost a busy task in proportion to their number.
    if (jobs.collect() || records.isEmpty() || now >= sweepDueAt || full()) {
      sweep(now);
    } else {
      touched.forEach(partition -> steer(partition, now));
    }
    if (!records.isEmpty()) {
      workers.keepPace();
    }
    boolean busy = waiting || outflow.busy() || alerting.busy();
    context.timeout(busy ? BUSY_POLL_MILLIS : IDLE_POLL_MILLIS);
  }

  private void take(Collection<SinkRecord> records, Set<PartitionState> touched, long now) {
    PartitionState partition = null;
    for (SinkRecord record : records) {
      String topic = record.originalTopic();
      int number = record.originalKafkaPartition();
      if (partition == null
          || partition.id.partition() != number
          || !partition.id.topic().equals(topic)) {
        partition = Objects.requireNonNull(partitions.get(new TopicPartition(topic, number)));
        touched.add(partition);
      }
      long offset = record.originalKafkaOffset();
      if (partition.isFromAnotherLog(offset)) {
        throw partition.anotherLog(offset, partitions.values());
      }
      intake.take(partition, record, offset, now);
    }
  }

  private void sweep(long now) {
    sweepDueAt = now + BUSY_POLL_MILLIS;
    waiting = false;
    List<ChannelState> uncommitted = new ArrayList<>();
    boolean crowded =
        metrics.task.get(Counters.Name.BUFFERED_BYTES) >= sink.settings().bufferBytes() / 2;
    long taskWaitingSince = Long.MAX_VALUE;
    for (PartitionState partition : partitions.values()) {
      steer(partition, now);
      long waitingSince = Long.MAX_VALUE;
      for (ChannelState lane : partition.lanes.values()) {
        waitingSince = Math.min(waitingSince, Math.min(lane.oldestAt(), lane.trouble.since()));
        if (lane.hasUncommitted() && lane.writer() != null) {
          uncommitted.add(lane);
        }
      }
      partition.counters.waitingSince(waitingSince);
      taskWaitingSince = Math.min(taskWaitingSince, waitingSince);
    }
    metrics.task.waitingSince(taskWaitingSince);
    if (!uncommitted.isEmpty()) {
      outflow.follow(uncommitted, crowded, now);
    }
  }

  /** Moves the partition's lanes along, then seeks and pauses as they need. */
  private void steer(PartitionState partition, long now) {
    if (!partition.cursor.started()) {
      waiting = true;
      context.requestCommit();
      return;
    }
    partition.deadLetters.collect();
    partition.deadLetters.forgetBelow(
        Math.min(partition.cursor.rows(), partition.firstUncommitted()));
    boolean ready = partition.alerts.ready() && !sink.alerting().full();
    for (ChannelState lane : partition.lanes.values()) {
      outflow.send(lane);
      outflow.checkStall(lane, now);
      if (lane.state == State.CLOSED && now >= lane.openAt) {
        recovery.open(lane);
      } else if (lane.state == State.OPEN
          && !lane.hasUncommitted()
          && partition.cursor.caughtUp()) {
        lane.trouble.clear();
      }
      ready &= lane.state == State.OPEN;
    }
    if (partition.lanes.size() > 1 && partition.cursor.caughtUp()) {
      partition.retireLanesUnusedSince(now - IDLE_LANE_MILLIS);
    }
    long target = partition.seek();
    if (target != ReadPosition.NONE) {
      context.offset(partition.id, target);
      seeking.add(partition);
    }
    pause(partition, !ready || full());
    waiting |= partition.paused || partition.deadLetters.waiting();
  }

  private boolean full() {
    return metrics.task.get(Counters.Name.BUFFERED_BYTES) >= sink.settings().bufferBytes();
  }

  private void pause(PartitionState partition, boolean pause) {
    if (pause != partition.paused) {
      partition.paused = pause;
      partition.counters.add(Counters.Name.PAUSED_PARTITIONS, pause ? 1 : -1);
      if (pause) {
        context.pause(partition.id);
      } else {
        context.resume(partition.id);
      }
    }
  }

  /** Answers for every partition or for none: one left out would be committed at its last seek. */
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> consumed) {
    context.timeout(BUSY_POLL_MILLIS);
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    boolean complete = true;
    for (Map.Entry<TopicPartition, OffsetAndMetadata> entry : consumed.entrySet()) {
      PartitionState partition = partitions.get(entry.getKey());
      if (partition != null) {
        long offset = partition.committable(entry.getValue().offset(), seeking.contains(partition));
        complete &= partition.alerts.ready();
        offsets.put(
            partition.id,
            new OffsetAndMetadata(Math.max(0, offset), partition.alerts.commitMetadata()));
      }
    }
    return complete ? offsets : Map.of();
  }

  public void close(Collection<TopicPartition> revoked) {
    List<PartitionState> leaving =
        revoked.stream().map(partitions::remove).filter(Objects::nonNull).toList();
    try {
      sink.alerting().flush(ALERT_DRAIN_LIMIT);
      outflow.finish(leaving);
    } finally {
      leaving.forEach(this::release);
    }
  }

  private void release(PartitionState partition) {
    partition.close();
    partition.counters.add(Counters.Name.PAUSED_PARTITIONS, partition.paused ? -1 : 0);
    metrics.remove(partition);
  }

  /** Frees everything, from any state. */
  public void stop() {
    workers.close();
    partitions.values().forEach(this::release);
    partitions.clear();
    metrics.close();
  }
}
