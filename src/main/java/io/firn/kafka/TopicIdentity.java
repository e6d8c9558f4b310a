package io.firn.kafka;

import static io.firn.kafka.KafkaErrors.await;
import static java.util.Comparator.comparing;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import com.google.common.hash.Hashing;
import io.firn.alert.journal.Ids;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * Tells a topic from an earlier one of the same name. One thread calls at a time.
 *
 * <p>Kafka gives each topic an id. Event Hubs does not, so there the incarnations are numbered from
 * 0, and a fingerprint of one recent record is kept. Say it is of offset 99 in incarnation 0. If
 * the log later ends at 50, or has another record at 99, this is incarnation 1. If retention or
 * compaction has removed offset 99, nothing is concluded. Tasks that race reach the same number.
 *
 * <p>The fingerprint is the metadata of an offset in a group that has no members, one group for
 * each topic. The offset is not committed on the topic itself, since deleting a topic deletes
 * those.
 */
final class TopicIdentity implements AutoCloseable {
  private static final Duration RECHECK = Duration.ofSeconds(10);

  /** A stored format. The offset is -1 until the incarnation has had a record. */
  private record Fingerprint(long incarnation, int partition, long offset, String hash) {
    private static final Pattern TEXT = Pattern.compile("1:(\\d+):(\\d+):(-?\\d+):(\\w*)");

    static Fingerprint ofNoRecord(long incarnation) {
      return new Fingerprint(incarnation, 0, -1, "");
    }

    static @Nullable Fingerprint parse(String text) {
      Matcher parts = TEXT.matcher(text);
      return parts.matches()
          ? new Fingerprint(
              Long.parseLong(parts.group(1)),
              Integer.parseInt(parts.group(2)),
              Long.parseLong(parts.group(3)),
              parts.group(4))
          : null;
    }

    String text() {
      return "1:" + incarnation + ":" + partition + ":" + offset + ":" + hash;
    }
  }

  private record Checked(Fingerprint fingerprint, long atNanos) {}

  private final Supplier<Admin> admin;
  private final RecordReader reader;
  private final String groupPrefix;
  private final TopicPartition committedOn;
  private final Map<String, Checked> checked = new HashMap<>();

  /**
   * Connects to nothing.
   *
   * @param committedOn a partition that outlives the topics, on which fingerprints are committed
   */
  TopicIdentity(
      Supplier<Admin> admin,
      Supplier<ClientConfigs> configs,
      String groupPrefix,
      TopicPartition committedOn) {
    this.admin = admin;
    this.groupPrefix = groupPrefix;
    this.committedOn = committedOn;
    reader = new RecordReader(() -> configs.get().reader(IsolationLevel.READ_UNCOMMITTED));
  }

  /** Empty where the service has no ids. */
  static String id(TopicDescription topic) {
    Uuid id = topic.topicId();
    return id == null || id.equals(Uuid.ZERO_UUID) ? "" : id.toString();
  }

  /**
   * Throws Kafka's own exceptions.
   *
   * @param doubted whether a fingerprint must be checked now, however recently it last was
   */
  String incarnation(TopicDescription topic, boolean doubted) {
    if (!id(topic).isEmpty()) {
      return id(topic);
    }
    Checked last = checked.get(topic.name());
    if (last == null || doubted || System.nanoTime() - last.atNanos() > RECHECK.toNanos()) {
      Fingerprint remembered = last == null ? Fingerprint.ofNoRecord(0) : last.fingerprint();
      last = new Checked(check(topic, remembered), System.nanoTime());
      checked.put(topic.name(), last);
    }
    return Long.toString(last.fingerprint().incarnation());
  }

  /**
   * The order matters. The fingerprint is loaded before the ends are, or another task's newer one
   * could be past them. The recent record is read before the old one is, or a topic recreated in
   * between would have its record stored under the old number.
   */
  private Fingerprint check(TopicDescription topic, Fingerprint remembered) {
    String group = groupPrefix + "-" + Ids.tag(topic.name());
    Fingerprint stored = load(group);
    Fingerprint old =
        stored == null || stored.incarnation() < remembered.incarnation() ? remembered : stored;
    Map<TopicPartition, Long> ends = ends(topic);
    ConsumerRecord<byte[], byte[]> recent = recentRecord(ends);
    Fingerprint same =
        isContradicted(old, topic.name(), ends)
            ? Fingerprint.ofNoRecord(old.incarnation() + 1)
            : old;
    Fingerprint next =
        recent == null
            ? same
            : new Fingerprint(
                same.incarnation(), recent.partition(), recent.offset(), hash(recent));
    // Also when it is unchanged, as Kafka drops an offset that has not been committed for a week.
    var offsets = Map.of(committedOn, new OffsetAndMetadata(0, next.text()));
    await(admin.get().alterConsumerGroupOffsets(group, offsets).all());
    return next;
  }

  private @Nullable Fingerprint load(String group) {
    OffsetAndMetadata offset =
        await(admin.get().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
            .get(committedOn);
    return offset == null ? null : Fingerprint.parse(offset.metadata());
  }

  private Map<TopicPartition, Long> ends(TopicDescription topic) {
    Map<TopicPartition, OffsetSpec> latest =
        topic.partitions().stream()
            .collect(
                toMap(
                    partition -> new TopicPartition(topic.name(), partition.partition()),
                    partition -> OffsetSpec.latest()));
    return await(admin.get().listOffsets(latest).all()).entrySet().stream()
        .collect(toMap(Map.Entry::getKey, end -> end.getValue().offset()));
  }

  /**
   * The last record of the longest partition that has one. A transaction's marker may follow it.
   */
  private @Nullable ConsumerRecord<byte[], byte[]> recentRecord(Map<TopicPartition, Long> ends) {
    List<TopicPartition> longestFirst =
        ends.keySet().stream().sorted(comparing(key -> -requireNonNull(ends.get(key)))).toList();
    for (TopicPartition partition : longestFirst) {
      long end = requireNonNull(ends.get(partition));
      for (long offset = end - 1; offset >= Math.max(0, end - 2); offset--) {
        ConsumerRecord<byte[], byte[]> record = reader.read(partition, offset);
        if (record != null) {
          return record;
        }
      }
    }
    return null;
  }

  private boolean isContradicted(Fingerprint old, String topic, Map<TopicPartition, Long> ends) {
    if (old.offset() < 0) {
      return false;
    }
    TopicPartition partition = new TopicPartition(topic, old.partition());
    if (ends.getOrDefault(partition, 0L) <= old.offset()) {
      return true;
    }
    ConsumerRecord<byte[], byte[]> record = reader.read(partition, old.offset());
    return record != null && !hash(record).equals(old.hash());
  }

  /** The timestamp tells apart two loads of the same data. */
  private static String hash(ConsumerRecord<byte[], byte[]> record) {
    return Ids.hash(record.timestamp(), hash(record.key()), hash(record.value()));
  }

  private static String hash(byte @Nullable [] bytes) {
    return bytes == null ? "" : Hashing.sha256().hashBytes(bytes).toString();
  }

  @Override
  public void close() {
    reader.close();
  }
}
