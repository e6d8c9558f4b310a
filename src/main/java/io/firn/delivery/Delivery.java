package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.common.MetricsRegistry;
import io.firn.delivery.source.PartitionStatus;
import io.firn.delivery.source.SourceChecks;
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
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTaskContext;

/**
 * A task's exactly-once delivery, called as Connect calls the task and on its thread.
 *
 * <p>All seeks and fatal errors happen in {@link #put}: a seek from anywhere else may hit a
 * partition that has left, and Connect swallows what preCommit throws.
 */
public final class Delivery {
  /** Ends the reason of a dead letter that would double rows if it were sent again. */
  public static final String HAS_STORED_ELEMENTS =
      "This letter also has the elements that were stored.";

  /** Kept for each partition, and summed for the task. */
  enum Metric {
    ROWS_STORED,
    ROWS_REJECTED,
    ROWS_RESCUED,
    ROWS_SKIPPED_BY_SERVER,
    COLUMNS_ADDED,
    RECOVERIES,
    CHANNEL_TAKEOVERS,
    BUFFERED_BYTES,
    PAUSED_PARTITIONS
  }

  /** How long a poll may keep {@link #put} waiting, when answers are expected and when not. */
  private static final long BUSY_POLL_MILLIS = 20;

  private static final long IDLE_POLL_MILLIS = 500;
  private static final long COMMIT_REQUEST_INTERVAL_MILLIS = 200;

  /** A transform that routes by date uses ever new tables, whose channels must not pile up. */
  private static final long IDLE_CHANNEL_MILLIS = Duration.ofHours(1).toMillis();

  /** Connect gives a task five seconds to stop, and closing alerting may take two of them. */
  private static final Duration CLOSE_LIMIT = Duration.ofMillis(2500);

  private static final Duration JOURNAL_SHARE_OF_CLOSE = Duration.ofSeconds(1);

  private final DeliveryDependencies dependencies;
  private final Alerting alerting;
  private final SinkTaskContext context;
  private final IoThreads io;
  private final SourceChecks checks;
  private final ChannelOpener opener;
  private final TableEvolution evolution;
  private final RecordDispatcher dispatcher;
  private final BatchSender sender;
  private final BufferBudget.Share buffer;
  private final MetricsRegistry<Metric> metrics;
  private final Map<TopicPartition, PartitionState> partitions = new LinkedHashMap<>();
  private final Set<PartitionState> paused = new HashSet<>();

  /** Those with a seek from the last put. Connect may commit before it applies the seek. */
  private final Set<PartitionState> seekPending = new HashSet<>();

  /** For the metric: since when each partition's rows have waited, if they are waiting. */
  private volatile Map<TopicPartition, Long> rowsWaitingSince = Map.of();

  private long updateAllAt = Long.MIN_VALUE;
  private long commitRequestAllowedAt = Long.MIN_VALUE;
  private boolean pollSoon;
  private long bufferLimit;

  /** Whether the buffer is filling because Snowflake is slow, and not just because of a backlog. */
  private boolean snowflakeBehind;

  public Delivery(
      DeliveryDependencies dependencies, SinkTaskContext context, String connector, String task) {
    this(
        dependencies,
        context,
        connector,
        task,
        new IoThreads(connector + "-" + task),
        BufferBudget.WORKER);
  }

  Delivery(
      DeliveryDependencies dependencies,
      SinkTaskContext context,
      String connector,
      String task,
      IoThreads io,
      BufferBudget budget) {
    this.dependencies = dependencies;
    this.context = context;
    this.io = io;
    alerting = dependencies.alerting();
    DeliverySettings settings = dependencies.settings();
    checks =
        new SourceChecks(
            dependencies.logs(),
            settings::topic,
            settings.retryTimeout(),
            dependencies.channels().bytesPerCheck());
    opener = new ChannelOpener(dependencies, io, checks);
    evolution = new TableEvolution(dependencies, io, opener);
    dispatcher =
        new RecordDispatcher(
            dependencies.settings().tolerant(), evolution, context.errantRecordReporter());
    sender = new BatchSender(dependencies, io, opener);
    metrics = MetricsRegistry.forTask(Metric.class, connector, task);
    publish(
        metrics,
        () -> rowsWaitingSince.values().stream().min(Long::compare).orElse(Long.MAX_VALUE),
        alerting.metrics());
    alerting.publishMetrics(metrics);
    context.timeout(IDLE_POLL_MILLIS);
    buffer =
        budget.join(dependencies.settings().bufferBytes(), dependencies.channels().copiesPerRow());
  }

  private void publish(
      MetricsRegistry<Metric> registry,
      LongSupplier waitingSince,
      Map<String, LongSupplier> alertMetrics) {
    LongSupplier age =
        () -> {
          long now = io.now();
          return now - Math.min(now, waitingSince.getAsLong());
        };
    registry.register(Map.of("oldest-uncommitted-row-age-ms", age));
    registry.register(alertMetrics);
    if (dependencies.settings().jmx()) {
      registry.publish();
    }
  }

  /** Pauses the partitions until a commit has revealed the group's offsets. */
  public void open(Collection<TopicPartition> assigned) {
    for (TopicPartition id : assigned) {
      PartitionState partition =
          new PartitionState(
              id, dependencies, checks, metrics.forPartition(id.topic(), id.partition()), io.now());
      partitions.put(id, partition);
      publish(
          partition.metrics,
          () -> rowsWaitingSince.getOrDefault(id, Long.MAX_VALUE),
          partition.alerts.metrics());
      setPaused(partition, true);
    }
    context.requestCommit();
  }

  public void put(Collection<SinkRecord> records) {
    long now = io.now();
    seekPending.clear();
    Set<PartitionState> touched = new LinkedHashSet<>();
    long bytesBefore = metrics.get(Metric.BUFFERED_BYTES);
    try {
      dispatcher.dispatchHeld(touched, bufferLimit - bytesBefore, now);
      dispatch(records, touched, now);
    } finally {
      // Also when a bad record fails the task, so that the rows before it are not forgotten.
      touched.forEach(partition -> partition.channels().forEach(ChannelState::endBatch));
    }
    long newBytes = metrics.get(Metric.BUFFERED_BYTES) - bytesBefore;
    bufferLimit = buffer.limit(metrics.get(Metric.BUFFERED_BYTES));
    alerting.poll();
    touched.forEach(partition -> partition.channels().forEach(sender::send));
    boolean altering = evolution.startAlters(partitions.values(), now);
    // Updating every partition at each put would cost a busy task in proportion to their number.
    if (io.runCallbacks()
        || altering
        || records.isEmpty()
        || now >= updateAllAt
        || bufferFull()
        || alerting.full()) {
      updateAll(now);
    } else {
      touched.forEach(partition -> update(partition, now));
    }
    SourceChecks.Check check = checks.begin(newBytes, bufferLimit, alerting.busy(), now);
    if (check != null) {
      io.poll(() -> ask(check));
    }
    if (now >= commitRequestAllowedAt && alerting.wantsCommit()) {
      commitRequestAllowedAt = now + COMMIT_REQUEST_INTERVAL_MILLIS;
      context.requestCommit();
    }
    if (!records.isEmpty()) {
      sender.awaitEarlierAppends();
    }
    boolean busy = pollSoon || checks.busy() || sender.busy() || alerting.busy();
    context.timeout(busy ? BUSY_POLL_MILLIS : IDLE_POLL_MILLIS);
  }

  /** Runs on a poll thread. */
  private void ask(SourceChecks.Check check) {
    check.ask();
    io.onTaskThread(
        () -> {
          checks.finish(check, io.now());
          // The matches that it has released need not wait for the next put.
          alerting.poll();
        });
  }

  private void dispatch(Collection<SinkRecord> records, Set<PartitionState> touched, long now) {
    Collection<PartitionState> assigned = partitions.values();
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
      dispatcher.dispatch(
          partition, record, offset, partition.read(record, offset, assigned, now), now);
    }
  }

  private void updateAll(long now) {
    updateAllAt = now + BUSY_POLL_MILLIS;
    pollSoon = false;
    List<ChannelState> awaitingSnowflake = new ArrayList<>();
    Map<TopicPartition, Long> waitingSince = new HashMap<>();
    long oldestRowAge = 0;
    for (PartitionState partition : partitions.values()) {
      update(partition, now);
      for (ChannelState channel : partition.channels()) {
        long age = channel.oldestRowAgeMillis(now);
        oldestRowAge = Math.max(oldestRowAge, age);
        if (channel.hasUncommitted() || channel.isFailing()) {
          long since = now - Math.max(age, channel.failingForMillis(now));
          waitingSince.merge(partition.id, since, Math::min);
        }
        if (channel.awaitsSnowflake()) {
          awaitingSnowflake.add(channel);
        }
      }
    }
    rowsWaitingSince = waitingSince;
    opener.renewIdentities(partitions.values(), now);
    boolean halfFull = metrics.get(Metric.BUFFERED_BYTES) >= bufferLimit / 2;
    snowflakeBehind = halfFull && !sender.keepingUp(oldestRowAge, now);
    if (!awaitingSnowflake.isEmpty()) {
      sender.pollStatus(awaitingSnowflake, halfFull, bufferLimit, now);
    }
  }

  /** Moves the partition's channels along, and then seeks, pauses or resumes as it needs. */
  private void update(PartitionState partition, long now) {
    ReadPosition position = partition.position;
    if (!position.known()) {
      context.requestCommit();
    }
    if (partition.alerts.recreated()) {
      partition.source.failAsRecreated();
    }
    if (!partition.begin() || partition.source.failing()) {
      setPaused(partition, true);
      pollSoon = true;
      return;
    }
    position.held.dropUnlessAt(position.nextRow());
    if (!partition.matching.started()) {
      partition.matching.awaitToken(position.nextRow(), partition.source.hasNewGroup(), now);
    }
    partition.deadLetters.collect();
    partition.deadLetters.forgetBelow(partition.firstUnstored());
    boolean allOpen = updateChannels(partition, now);
    boolean rowsBlocked = !allOpen || bufferFull() || !position.held.isEmpty();
    if (dependencies.hasRules() && partition.matching.started()) {
      boolean matchingBehind = partition.alerts.position() < position.nextRow();
      partition.turns.update(
          position, rowsBlocked, !allOpen || snowflakeBehind || matchingBehind, now);
    }
    boolean matchesOnly = partition.turns.matchesOnly();
    long target = position.seek(matchesOnly);
    if (target != ReadPosition.NONE) {
      context.offset(partition.id, target);
      seekPending.add(partition);
    }
    boolean pause =
        alerting.full() || partition.matching.waitsForTokens(now) || (rowsBlocked && !matchesOnly);
    setPaused(partition, pause);
    pollSoon |= pause || matchesOnly || partition.deadLetters.waiting();
  }

  /** Returns whether all of the partition's channels are open. */
  private boolean updateChannels(PartitionState partition, long now) {
    boolean allOpen = true;
    for (ChannelState channel : partition.channels()) {
      sender.send(channel);
      sender.checkStall(channel, now);
      opener.openIfDue(channel, now);
      allOpen &= channel.isOpen();
    }
    if (!partition.position.owesRows()) {
      partition.channels().forEach(ChannelState::clearFailuresIfIdle);
      partition.releaseChannelsIdleSince(now - IDLE_CHANNEL_MILLIS);
    }
    return allOpen;
  }

  private boolean bufferFull() {
    return metrics.get(Metric.BUFFERED_BYTES) >= bufferLimit;
  }

  private void setPaused(PartitionState partition, boolean pause) {
    if (pause && paused.add(partition)) {
      partition.metrics.add(Metric.PAUSED_PARTITIONS, 1);
      context.pause(partition.id);
    } else if (!pause && paused.remove(partition)) {
      partition.metrics.add(Metric.PAUSED_PARTITIONS, -1);
      context.resume(partition.id);
    }
  }

  /**
   * Answers for every partition or for none: one left out would be committed at its last seek.
   *
   * <p>Connect skips a commit that equals its record of the last one, and overwrites that record at
   * each assignment and seek. The metadata makes ours differ, so the group's offset really moves.
   */
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> consumed) {
    context.timeout(BUSY_POLL_MILLIS);
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    boolean complete = true;
    for (Map.Entry<TopicPartition, OffsetAndMetadata> entry : consumed.entrySet()) {
      PartitionState partition = partitions.get(entry.getKey());
      if (partition == null) {
        continue;
      }
      OffsetAndMetadata offset =
          partition.toCommit(entry.getValue().offset(), seekPending.contains(partition), io.now());
      if (offset == null) {
        complete = false;
      } else {
        offsets.put(partition.id, offset);
      }
    }
    return complete ? offsets : Map.of();
  }

  /** How an assigned partition stands, given the wall time and the task's number. */
  public PartitionStatus status(TopicPartition id, long time, String task) {
    long now = io.now();
    long waited = now - rowsWaitingSince.getOrDefault(id, now);
    long overdue = Math.max(0, waited - dependencies.flushLag().toMillis());
    return Objects.requireNonNull(partitions.get(id)).status(time, task, overdue);
  }

  public void close(Collection<TopicPartition> revoked) {
    List<PartitionState> leaving =
        revoked.stream().map(partitions::remove).filter(Objects::nonNull).toList();
    if (leaving.isEmpty()) {
      return;
    }
    try {
      // The journal goes first, because rows wait for it.
      long began = io.now();
      alerting.flush(JOURNAL_SHARE_OF_CLOSE);
      long spent = Math.min(io.now() - began, JOURNAL_SHARE_OF_CLOSE.toMillis());
      sender.flushBeforeClose(leaving, CLOSE_LIMIT.minusMillis(spent));
    } finally {
      leaving.forEach(this::release);
    }
  }

  private void release(PartitionState partition) {
    if (paused.remove(partition)) {
      partition.metrics.add(Metric.PAUSED_PARTITIONS, -1);
    }
    dispatcher.forget(partition);
    partition.close();
  }

  /** Frees everything, from any state. */
  public void stop() {
    buffer.close();
    io.close();
    partitions.values().forEach(this::release);
    partitions.clear();
    metrics.withdraw();
  }
}
