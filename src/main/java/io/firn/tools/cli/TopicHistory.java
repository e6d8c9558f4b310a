package io.firn.tools.cli;

import static java.util.Objects.requireNonNull;

import io.firn.common.Failure;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Some topics' records from a time up to their present end, merged in the order of their
 * timestamps. The consumer is assigned the partitions, so it joins no group and commits nothing.
 */
final class TopicHistory {
  private static final Duration SILENCE_LIMIT = Duration.ofMinutes(1);

  private static final class Partition {
    private final TopicPartition id;
    private final long end;
    private final Deque<ConsumerRecord<byte[], byte[]>> fetched = new ArrayDeque<>();

    Partition(TopicPartition id, long end) {
      this.id = id;
      this.end = end;
    }
  }

  private final Consumer<byte[], byte[]> consumer;

  /** Those with a record in hand, by its timestamp. */
  private final PriorityQueue<Partition> ready =
      new PriorityQueue<>(
          Comparator.comparingLong(partition -> partition.fetched.element().timestamp()));

  /** Those that must be fetched from before the next record can be chosen. */
  private final Map<TopicPartition, Partition> empty = new HashMap<>();

  private long size;

  TopicHistory(Consumer<byte[], byte[]> consumer, List<String> topics, long since) {
    this.consumer = consumer;
    Map<TopicPartition, Long> times = new HashMap<>();
    for (String topic : topics) {
      var partitions = consumer.partitionsFor(topic);
      if (partitions.isEmpty()) {
        throw Failure.fatal("Kafka has no topic " + topic + ".");
      }
      partitions.forEach(info -> times.put(new TopicPartition(topic, info.partition()), since));
    }
    consumer.assign(times.keySet());
    consumer.pause(times.keySet());
    Map<TopicPartition, Long> ends = consumer.endOffsets(times.keySet());
    for (Map.Entry<TopicPartition, OffsetAndTimestamp> start :
        consumer.offsetsForTimes(times).entrySet()) {
      long end = requireNonNull(ends.get(start.getKey()));
      long offset = start.getValue() == null ? end : start.getValue().offset();
      consumer.seek(start.getKey(), offset);
      size += Math.max(0, end - offset);
      empty.put(start.getKey(), new Partition(start.getKey(), end));
    }
  }

  /** How many records there are at most. */
  long size() {
    return size;
  }

  /** Null at the end. */
  @Nullable ConsumerRecord<byte[], byte[]> next() {
    fetch();
    Partition earliest = ready.poll();
    if (earliest == null) {
      return null;
    }
    ConsumerRecord<byte[], byte[]> record = earliest.fetched.remove();
    if (earliest.fetched.isEmpty()) {
      empty.put(earliest.id, earliest);
    } else {
      ready.add(earliest);
    }
    return record;
  }

  private void fetch() {
    long heardAt = System.nanoTime();
    while (!empty.isEmpty()) {
      if (empty.values().removeIf(partition -> consumer.position(partition.id) >= partition.end)) {
        continue;
      }
      List<TopicPartition> asked = List.copyOf(empty.keySet());
      consumer.resume(asked);
      var records = consumer.poll(Duration.ofMillis(200));
      consumer.pause(asked);
      for (TopicPartition id : records.partitions()) {
        Partition partition = requireNonNull(empty.remove(id));
        records.records(id).stream()
            .filter(r -> r.offset() < partition.end)
            .forEach(partition.fetched::add);
        if (!partition.fetched.isEmpty()) {
          ready.add(partition);
        }
        heardAt = System.nanoTime();
      }
      if (System.nanoTime() - heardAt > SILENCE_LIMIT.toNanos()) {
        throw Failure.fatal("Kafka has sent nothing of " + empty.keySet() + " for a minute.");
      }
    }
  }
}
