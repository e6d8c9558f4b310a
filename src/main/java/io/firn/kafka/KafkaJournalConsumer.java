package io.firn.kafka;

import static io.firn.kafka.KafkaErrors.TIMEOUT;
import static java.util.stream.Collectors.toUnmodifiableSet;

import io.firn.alert.journal.Journal;
import io.firn.alert.journal.JournalConsumer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One task's member of the journal's consumer group. */
final class KafkaJournalConsumer implements JournalConsumer {
  private static final Logger log = LoggerFactory.getLogger(KafkaJournalConsumer.class);

  private final KafkaJournal journal;
  private final String topic;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Consumer<KafkaJournalConsumer> onClose;

  /** What the caller will ask for if it just reads on. Any other position needs a seek. */
  private final Map<Integer, Long> expected = new HashMap<>();

  private Set<Integer> assignment = Set.of();
  private boolean assignmentShrank;

  KafkaJournalConsumer(
      KafkaJournal journal,
      String topic,
      KafkaConsumer<byte[], byte[]> consumer,
      Consumer<KafkaJournalConsumer> onClose) {
    this.journal = journal;
    this.topic = topic;
    this.consumer = consumer;
    this.onClose = onClose;
    consumer.subscribe(List.of(topic), new Rebalances());
  }

  private final class Rebalances implements ConsumerRebalanceListener {
    /** Every rebalance starts by revoking everything, and most of it then comes back. */
    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

    @Override
    public void onPartitionsLost(Collection<TopicPartition> partitions) {
      assignment = Set.of();
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
      Set<Integer> before = assignment;
      assignment = partitions.stream().map(TopicPartition::partition).collect(toUnmodifiableSet());
      assignmentShrank |= !assignment.containsAll(before);
      // Nothing is fetched until the next poll says from where, but each needs some position.
      partitions.forEach(partition -> consumer.seek(partition, 0));
      consumer.pause(partitions);
      expected.clear();
    }
  }

  @Override
  public Set<Integer> assignment() {
    return assignment;
  }

  @Override
  public List<Journal.Read> poll(Map<Integer, Long> positions, Duration timeout) {
    if (assignmentShrank) {
      // That is all that a consumer sees of its topic being deleted.
      assignmentShrank = false;
      journal.describe();
    }
    return journal.call("read", Acl.toRead(topic), () -> fetch(positions, timeout));
  }

  private List<Journal.Read> fetch(Map<Integer, Long> positions, Duration timeout) {
    for (TopicPartition partition : consumer.assignment()) {
      Long position = positions.get(partition.partition());
      if (position == null) {
        consumer.pause(Set.of(partition));
        continue;
      }
      if (!position.equals(expected.put(partition.partition(), position))) {
        consumer.seek(partition, position);
      }
      consumer.resume(Set.of(partition));
    }
    List<Journal.Read> reads = new ArrayList<>();
    try {
      for (ConsumerRecord<byte[], byte[]> record : consumer.poll(timeout)) {
        reads.add(
            new Journal.Read(record.partition(), record.offset(), KafkaJournal.valueOf(record)));
        expected.put(record.partition(), record.offset() + 1);
      }
    } catch (OffsetOutOfRangeException e) {
      e.offsetOutOfRangePartitions().forEach(this::moveIntoRange);
    }
    return reads;
  }

  private void moveIntoRange(TopicPartition partition, long position) {
    Journal.Offsets offsets = journal.offsets(partition.partition());
    if (position > offsets.end()) {
      throw journal.lost("was deleted or truncated");
    }
    consumer.seek(partition, Math.max(position, offsets.start()));
  }

  @Override
  public @Nullable Long committed(int partition) {
    TopicPartition key = new TopicPartition(topic, partition);
    OffsetAndMetadata committed =
        journal
            .call(
                "read its position in",
                Acl.toRead(topic),
                () -> consumer.committed(Set.of(key), TIMEOUT))
            .get(key);
    return committed == null ? null : committed.offset();
  }

  @Override
  public boolean commit(int partition, long offset) {
    var offsets = Map.of(new TopicPartition(topic, partition), new OffsetAndMetadata(offset));
    return journal.call(
        "commit its position in",
        Acl.toRead(topic),
        () -> {
          try {
            consumer.commitSync(offsets, TIMEOUT);
            return true;
          } catch (RebalanceInProgressException | CommitFailedException e) {
            return false;
          }
        });
  }

  /** Makes the call that is under way, or else the next, fail. Any thread may call this. */
  void wakeUp() {
    consumer.wakeup();
  }

  @Override
  @SuppressWarnings("deprecation") // Its replacement came with Kafka 4.1.
  public void close() {
    onClose.accept(this);
    try {
      consumer.close(Duration.ofMillis(500));
    } catch (KafkaException e) {
      log.info("The consumer of {} did not close cleanly: {}", topic, e.toString());
    }
  }
}
