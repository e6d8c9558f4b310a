package io.firn.testing;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Kafka as a {@link ConnectLoop} sees it: partitions of converted records, and one consumer group's
 * offsets. It outlives the loops that read it.
 */
public final class Log {
  private final Map<TopicPartition, NavigableMap<Long, SinkRecord>> records = new LinkedHashMap<>();
  private final Map<TopicPartition, Long> ends = new HashMap<>();

  /** The group's committed offsets, which a test may change while no loop runs. */
  public final Map<TopicPartition, Long> group = new HashMap<>();

  /** What was committed with each of those offsets. */
  public final Map<TopicPartition, String> groupMetadata = new HashMap<>();

  /** Whether the consumer's auto.offset.reset is latest. */
  public boolean resetsToLatest;

  private final Map<TopicPartition, Long> starts = new HashMap<>();
  private final Map<String, Integer> incarnations = new HashMap<>();

  /** Creates the topic's partitions, empty, in place of any that exist. */
  public Log create(String topic, int partitions) {
    incarnations.merge(topic, 1, Integer::sum);
    for (int p = 0; p < partitions; p++) {
      TopicPartition partition = new TopicPartition(topic, p);
      records.put(partition, new TreeMap<>());
      ends.put(partition, 0L);
      starts.remove(partition);
      group.remove(partition);
      groupMetadata.remove(partition);
    }
    return this;
  }

  /** Replaces the topic with a copy that has the same offsets, and none of the group's. */
  public void restore(String topic) {
    incarnations.merge(topic, 1, Integer::sum);
    group.keySet().removeIf(partition -> partition.topic().equals(topic));
    groupMetadata.keySet().removeIf(partition -> partition.topic().equals(topic));
  }

  /** How many topics of this name there have been. */
  public int incarnation(String topic) {
    return incarnations.getOrDefault(topic, 1);
  }

  public String id(String topic) {
    return "id" + incarnation(topic);
  }

  /** As retention does. */
  public void deleteBefore(TopicPartition partition, long offset) {
    records.get(partition).headMap(offset).clear();
    starts.merge(partition, offset, Math::max);
  }

  public long start(TopicPartition partition) {
    return starts.getOrDefault(partition, 0L);
  }

  /** Where a consumer goes that has no position, or one outside the log. */
  public long resetOffset(TopicPartition partition) {
    return resetsToLatest ? end(partition) : start(partition);
  }

  /** Appends a schemaless record and returns its offset. A missing partition is created. */
  public long append(String topic, int partition, Object key, Object value) {
    return append(topic, partition, null, key, null, value, 1_700_000_000_000L, List.of());
  }

  public long append(
      String topic,
      int partition,
      Schema keySchema,
      Object key,
      Schema valueSchema,
      Object value,
      Long timestamp,
      Iterable<Header> headers) {
    TopicPartition where = new TopicPartition(topic, partition);
    long offset = ends.merge(where, 1L, Long::sum) - 1;
    TimestampType type =
        timestamp == null ? TimestampType.NO_TIMESTAMP_TYPE : TimestampType.CREATE_TIME;
    records
        .computeIfAbsent(where, p -> new TreeMap<>())
        .put(
            offset,
            new SinkRecord(
                topic,
                partition,
                keySchema,
                key,
                valueSchema,
                value,
                offset,
                timestamp,
                type,
                headers));
    return offset;
  }

  /** Leaves a gap in the offsets, as compaction and transaction markers do. */
  public void skip(TopicPartition partition, long offsets) {
    ends.merge(partition, offsets, Long::sum);
  }

  public Set<TopicPartition> partitions() {
    return records.keySet();
  }

  public NavigableMap<Long, SinkRecord> records(TopicPartition partition) {
    return records.get(partition);
  }

  public long end(TopicPartition partition) {
    return ends.get(partition);
  }

  /** Whether the group's offsets have passed every record. */
  public boolean noLag() {
    return records.entrySet().stream()
        .allMatch(e -> e.getValue().ceilingKey(group.getOrDefault(e.getKey(), 0L)) == null);
  }
}
