package io.firn.kafka;

import static io.firn.kafka.KafkaErrors.await;

import io.firn.alert.journal.Ids;
import io.firn.kafka.Fingerprint.Verdict;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.jspecify.annotations.Nullable;

/**
 * Tells a topic from an earlier one of the same name, for the ids of alerts. One thread calls at a
 * time.
 *
 * <p>Kafka gives each topic an id. Event Hubs does not, so there the incarnations are numbered from
 * 0, and the number rises when the {@link Fingerprint} of a recent record no longer holds. Tasks
 * that race reach the same number.
 *
 * <p>The fingerprint is the metadata of an offset in a group that has no members, one group for
 * each topic. The offset is not committed on the topic itself, since deleting a topic deletes
 * those.
 */
final class TopicIdentity implements AutoCloseable {
  private static final Duration RECHECK = Duration.ofSeconds(10);

  /** A stored format. There is no fingerprint until the incarnation has had a record. */
  private record Incarnation(long number, @Nullable Fingerprint fingerprint) {
    private static final Pattern TEXT = Pattern.compile("1:(\\d+):(.*)");

    static @Nullable Incarnation parse(String text) {
      Matcher parts = TEXT.matcher(text);
      return parts.matches()
          ? new Incarnation(Long.parseLong(parts.group(1)), Fingerprint.parse(parts.group(2)))
          : null;
    }

    String text() {
      return "1:" + number + ":" + (fingerprint == null ? "0:-1:" : fingerprint.text());
    }
  }

  private record Checked(Incarnation incarnation, long atNanos) {}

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
      Incarnation remembered = last == null ? new Incarnation(0, null) : last.incarnation();
      last = new Checked(check(topic, remembered), System.nanoTime());
      checked.put(topic.name(), last);
    }
    return Long.toString(last.incarnation().number());
  }

  /**
   * The order matters. The fingerprint is loaded before the ends are, or another task's newer one
   * could be past them. The recent record is read before the old one is, or a topic recreated in
   * between would have its record stored under the old number.
   */
  private Incarnation check(TopicDescription topic, Incarnation remembered) {
    String group = groupPrefix + "-" + Ids.tag(topic.name());
    Incarnation stored = load(group);
    Incarnation old = stored == null || stored.number() < remembered.number() ? remembered : stored;
    Map<TopicPartition, Long> ends = Fingerprint.ends(admin.get(), topic);
    Fingerprint recent = Fingerprint.take(reader, ends);
    Fingerprint known = old.fingerprint();
    Incarnation next =
        known != null && known.compare(reader, topic.name(), ends) == Verdict.ANOTHER_TOPIC
            ? new Incarnation(old.number() + 1, recent)
            : new Incarnation(old.number(), recent == null ? known : recent);
    // Also when it is unchanged, as Kafka drops an offset that has not been committed for a week.
    var offsets = Map.of(committedOn, new OffsetAndMetadata(0, next.text()));
    await(admin.get().alterConsumerGroupOffsets(group, offsets).all());
    return next;
  }

  private @Nullable Incarnation load(String group) {
    OffsetAndMetadata offset =
        await(admin.get().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
            .get(committedOn);
    return offset == null ? null : Incarnation.parse(offset.metadata());
  }

  @Override
  public void close() {
    reader.close();
  }
}
