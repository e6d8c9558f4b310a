package io.firn.alert.journal;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The Kafka topic that holds a connector's matches, alerts and snapshots, as bytes. Thread-safe.
 *
 * <p>Calls may block, each for a bounded time, so the task thread makes none. They throw a {@link
 * io.firn.common.Failure}: a fatal one, with the remedy, for what only a person can cure, such as a
 * missing ACL or a topic that was deleted after {@link #open}.
 */
public interface Journal extends AutoCloseable {
  /**
   * The topic as it is now.
   *
   * @param id Kafka's id for the topic, or empty where the service has none
   * @param retentionMillis Long.MAX_VALUE if it is unlimited, and an hour if it cannot be read
   * @param created whether this very call created the topic
   */
  record Topic(String name, String id, int partitions, long retentionMillis, boolean created) {}

  /** One Kafka record, of less than a megabyte. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Write(int partition, byte[] value) {}

  /** One Kafka record. A record with no value has an empty array. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  record Read(int partition, long offset, byte[] value) {}

  /**
   * A partition's offsets.
   *
   * @param start the first that retention has not removed
   * @param end the one that the next record will get
   */
  record Offsets(long start, long end) {}

  /** Creates the topic if it is missing. It must succeed once before any other call is made. */
  Topic open();

  /** Never creates the topic. Fails if it is gone, or has another id than at {@link #open}. */
  Topic describe();

  /**
   * Returns each record's offset once all replicas in sync hold them all. After an exception any of
   * them may be stored, even later than the records of the next call.
   */
  List<Long> append(List<Write> records);

  Offsets offsets(int partition);

  /** The value at this offset, or null if there is no record there, as after retention. */
  byte @Nullable [] read(int partition, long offset);

  /** Joins the consumer group that shares the journal's partitions among the connector's tasks. */
  JournalConsumer subscribe();

  /** Does not block. Calls that are under way on other threads fail soon after. */
  @Override
  void close();
}
