package io.firn.alert;

import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/**
 * What Kafka knows about the topics that the connector reads, and Connect does not tell a task. One
 * thread calls at a time. Calls may block, and throw a {@link io.firn.common.Failure}.
 */
public interface SourceTopics extends AutoCloseable {
  /**
   * One partition's log.
   *
   * @param incarnation the same text for as long as the topic exists, on every worker, and another
   *     once it has been deleted and created again. It is a number where Kafka gives the topic no
   *     id.
   * @param start the first offset that retention has not removed
   * @param end the offset that the task must reach to have read all that the partition held when
   *     the call began. Say the last record is at 7 and a transaction's marker at 8. A task never
   *     gets past 8, so once it has been asked twice about position 8, this is 8 and not 9.
   */
  record Log(String incarnation, long start, long end) {}

  /** Every topic that the connector subscribes to and that exists, with its partition count. */
  Map<String, Integer> subscription();

  /**
   * Describes these partitions, and leaves out any that does not exist.
   *
   * @param positions the next offset that the task will read in each, or -1 if it is not known
   */
  Map<TopicPartition, Log> describe(Map<TopicPartition, Long> positions);

  /** The metadata of the connector's committed offsets. A partition with no offset is left out. */
  Map<TopicPartition, String> commitMetadata(Set<TopicPartition> partitions);

  /** Does not block. */
  @Override
  void close();
}
