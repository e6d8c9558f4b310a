package io.firn.delivery.source;

import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Asks Kafka about the connector's topics, with no right that the task's consumer lacks.
 * Thread-safe. Calls may block, and throw a {@link io.firn.common.Failure}.
 */
public interface SourceLogs extends AutoCloseable {
  /**
   * A topic as it is now.
   *
   * @param text Kafka's id for it, or where there is none a fingerprint of one of its records. That
   *     is empty until there is a record, and changes when retention removes the record.
   * @param same false if the identity that was asked about is that of another topic of this name
   */
  record Identity(String text, boolean same) {}

  /** The first offset that retention has not removed, and the one after the last. */
  record Bounds(long start, long end) {}

  /**
   * Compares each topic with an identity that it had, which is empty if none is known. A topic that
   * does not exist is left out.
   */
  Map<String, Identity> identify(Map<String, String> known);

  /** A partition whose leader does not answer is left out. */
  Map<TopicPartition, Bounds> bounds(Set<TopicPartition> partitions);

  /** The offsets of the connector's group. A partition that has none is left out. */
  Map<TopicPartition, OffsetAndMetadata> committed(Set<TopicPartition> partitions);

  /** Whether each range holds a record for the task, and not just markers and aborted records. */
  Map<TopicPartition, Boolean> holdRecords(Map<TopicPartition, Bounds> ranges);

  /**
   * Whether the task's consumer reads aborted transactions only because no one has chosen an
   * isolation level.
   */
  boolean readsAbortedByDefault();

  /**
   * Whether a transactional producer has lately written to each partition. One whose leader does
   * not answer is left out.
   */
  Map<TopicPartition, Boolean> transactional(Set<TopicPartition> partitions);

  /** The consumer group of the connector's tasks. */
  String group();

  /** Does not block. */
  @Override
  void close();
}
