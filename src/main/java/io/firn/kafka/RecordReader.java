package io.firn.kafka;

import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Looks records up by offset, with a consumer that is in no group. Thread-safe. */
final class RecordReader implements AutoCloseable {
  private static final Duration POLL = Duration.ofMillis(20);

  /** The offsets from one, inclusive, to another, exclusive, which is not past the log's end. */
  record Range(long from, long to) {}

  private final LazyClient<Consumer<byte[], byte[]>> client;
  private final Object lock = new Object();

  RecordReader(Supplier<Map<String, Object>> config) {
    client = new LazyClient<>(() -> new KafkaConsumer<>(config.get()), this::closeConsumer);
  }

  /** Null if the log has no record at this offset. */
  @Nullable ConsumerRecord<byte[], byte[]> read(TopicPartition partition, long offset) {
    Consumer<byte[], byte[]> consumer = client.get();
    synchronized (lock) {
      long deadline = System.nanoTime() + KafkaErrors.TIMEOUT.toNanos();
      consumer.assign(Set.of(partition));
      consumer.seek(partition, offset);
      try {
        do {
          for (ConsumerRecord<byte[], byte[]> first : poll(consumer, deadline)) {
            return first.offset() == offset ? first : null;
          }
        } while (consumer.position(partition, KafkaErrors.TIMEOUT) == offset
            && consumer.currentLag(partition).orElse(1) > 0);
        return null;
      } catch (OffsetOutOfRangeException e) {
        return null;
      } finally {
        consumer.unsubscribe();
      }
    }
  }

  /**
   * Whether each range holds a record, and not just transaction markers and gaps. A range that an
   * open transaction hides is left out at once.
   */
  Map<TopicPartition, Boolean> holdRecords(Map<TopicPartition, Range> ranges) {
    Consumer<byte[], byte[]> consumer = client.get();
    synchronized (lock) {
      long deadline = System.nanoTime() + KafkaErrors.TIMEOUT.toNanos();
      consumer.assign(ranges.keySet());
      ranges.forEach((partition, range) -> consumer.seek(partition, range.from()));
      Map<TopicPartition, Boolean> answers = new HashMap<>();
      Set<TopicPartition> waiting = new HashSet<>(ranges.keySet());
      try {
        while (!waiting.isEmpty()) {
          ConsumerRecords<byte[], byte[]> records = poll(consumer, deadline);
          ranges.forEach(
              (partition, range) -> {
                List<ConsumerRecord<byte[], byte[]>> found = records.records(partition);
                if (!found.isEmpty()) {
                  answers.put(partition, found.get(0).offset() < range.to());
                } else if (consumer.position(partition, KafkaErrors.TIMEOUT) >= range.to()) {
                  answers.putIfAbsent(partition, false);
                } else if (consumer.currentLag(partition).orElse(1) <= 0) {
                  waiting.remove(partition);
                }
              });
          waiting.removeAll(answers.keySet());
          consumer.pause(answers.keySet());
        }
      } catch (OffsetOutOfRangeException | TimeoutException e) {
        // Retention has just moved a log's start, or there is much to read. The rest are left out.
        return answers;
      } finally {
        consumer.unsubscribe();
      }
      return answers;
    }
  }

  private ConsumerRecords<byte[], byte[]> poll(Consumer<byte[], byte[]> consumer, long deadline) {
    if (client.isClosed()) {
      throw KafkaErrors.closed();
    }
    if (System.nanoTime() - deadline > 0) {
      throw new TimeoutException("No broker answered a fetch from " + consumer.assignment());
    }
    return consumer.poll(POLL);
  }

  @SuppressWarnings("deprecation") // Its replacement came with Kafka 4.1.
  private void closeConsumer(Consumer<byte[], byte[]> consumer) {
    consumer.wakeup();
    synchronized (lock) {
      consumer.close(Duration.ZERO);
    }
  }

  @Override
  public void close() {
    client.close();
  }
}
