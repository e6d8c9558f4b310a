package io.firn.kafka;

import static io.firn.kafka.KafkaErrors.await;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.hash.Hashing;
import io.firn.alert.journal.Ids;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One record of a topic, by which the topic is known where Kafka gives it no id. Say it is of
 * offset 99. If the log later ends at 50, or has another record at 99, this is another topic. If
 * retention or compaction has removed offset 99, nothing is concluded. Its text is a stored format.
 */
record Fingerprint(int partition, long offset, String hash) {
  private static final Pattern TEXT = Pattern.compile("(\\d{1,9}):(\\d{1,18}):(\\w+)");

  enum Verdict {
    SAME,
    REMOVED,
    ANOTHER_TOPIC
  }

  static @Nullable Fingerprint parse(String text) {
    Matcher parts = TEXT.matcher(text);
    return parts.matches()
        ? new Fingerprint(
            Integer.parseInt(parts.group(1)), Long.parseLong(parts.group(2)), parts.group(3))
        : null;
  }

  String text() {
    return partition + ":" + offset + ":" + hash;
  }

  static Map<TopicPartition, Long> ends(Admin admin, TopicDescription topic) {
    Map<TopicPartition, OffsetSpec> latest =
        topic.partitions().stream()
            .collect(
                toMap(
                    partition -> new TopicPartition(topic.name(), partition.partition()),
                    partition -> OffsetSpec.latest()));
    return await(admin.listOffsets(latest).all()).entrySet().stream()
        .collect(toMap(Map.Entry::getKey, end -> end.getValue().offset()));
  }

  /**
   * Of the last record of the longest partition that has one. A transaction's marker may follow it.
   */
  static @Nullable Fingerprint take(RecordReader reader, Map<TopicPartition, Long> ends) {
    List<TopicPartition> longestFirst =
        ends.keySet().stream().sorted(comparing(key -> -requireNonNull(ends.get(key)))).toList();
    for (TopicPartition partition : longestFirst) {
      long end = requireNonNull(ends.get(partition));
      for (long offset = end - 1; offset >= Math.max(0, end - 2); offset--) {
        ConsumerRecord<byte[], byte[]> record = reader.read(partition, offset);
        if (record != null) {
          return new Fingerprint(record.partition(), record.offset(), hash(record));
        }
      }
    }
    return null;
  }

  Verdict compare(RecordReader reader, String topic, Map<TopicPartition, Long> ends) {
    TopicPartition where = new TopicPartition(topic, partition);
    if (ends.getOrDefault(where, 0L) <= offset) {
      return Verdict.ANOTHER_TOPIC;
    }
    ConsumerRecord<byte[], byte[]> record = reader.read(where, offset);
    if (record == null) {
      return Verdict.REMOVED;
    }
    return hash(record).equals(hash) ? Verdict.SAME : Verdict.ANOTHER_TOPIC;
  }

  /** The timestamp tells apart two loads of the same data. */
  private static String hash(ConsumerRecord<byte[], byte[]> record) {
    return Ids.hash(record.timestamp(), hash(record.key()), hash(record.value()));
  }

  private static String hash(byte @Nullable [] bytes) {
    return bytes == null ? "" : Hashing.sha256().hashBytes(bytes).toString();
  }
}
