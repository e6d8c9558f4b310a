package io.firn.simulation;

import io.firn.alert.SourceTopics;
import io.firn.common.Failure;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.common.TopicPartition;

/** What Kafka's admin API says about the log that the tasks read. */
record ModelSourceTopics(io.firn.testing.Log log, Chance chance) implements SourceTopics {
  @Override
  public Map<String, Integer> subscription() {
    mayFail();
    Map<String, Integer> counts = new TreeMap<>();
    log.partitions().forEach(partition -> counts.merge(partition.topic(), 1, Integer::sum));
    return counts;
  }

  @Override
  public Map<TopicPartition, Log> describe(Map<TopicPartition, Long> positions) {
    mayFail();
    Map<TopicPartition, Log> logs = new HashMap<>();
    for (TopicPartition partition : positions.keySet()) {
      Long last = log.records(partition).floorKey(Long.MAX_VALUE);
      logs.put(partition, new Log("first", 0, last == null ? 0 : last + 1));
    }
    return logs;
  }

  @Override
  public Map<TopicPartition, String> commitMetadata(Set<TopicPartition> partitions) {
    mayFail();
    Map<TopicPartition, String> metadata = new HashMap<>(log.groupMetadata);
    metadata.keySet().retainAll(partitions);
    return metadata;
  }

  private void mayFail() {
    if (chance.fault() && chance.oneIn(4)) {
      throw Failure.tryLater("injected");
    }
  }

  @Override
  public void close() {}
}
