package io.firn.alert;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.kafka.common.TopicPartition;

/**
 * The task's side of alerting: windows, the alert writer and the notifiers. One per task of a
 * connector that has rules. Only the task thread calls it, and only {@link #drain} blocks.
 */
public interface Alerting extends AutoCloseable {

  /**
   * Starts alerting on a partition.
   *
   * @param doneBelow no record below this offset is owed an alert row or a notification. With no
   *     marks, windows start empty here.
   * @param marks earlier results of {@link PartitionAlerts#mark}, of any age and in any order,
   *     perhaps from other rules or destinations; the most advanced knowledge wins
   */
  PartitionAlerts open(
      TopicPartition partition, int generation, long doneBelow, List<String> marks);

  /** Whether any rule remembers earlier records, so that resuming needs a mark. */
  boolean stateful();

  /** Whether any rule sends notifications. */
  boolean notifies();

  /**
   * Takes in acknowledgements and starts the writes and retries that are due. Called at the end of
   * every put, even an empty one. Throws a fatal Failure if the task cannot go on.
   */
  void tick();

  /** Whether work is under way that wants another tick within some tens of milliseconds. */
  boolean busy();

  /** Before partitions close: waits up to the limit for pending alerts to be acknowledged. */
  void drain(Duration limit);

  /** The task's alert metrics by name. The suppliers may be read from any thread. */
  Map<String, LongSupplier> metrics();

  @Override
  void close();
}
