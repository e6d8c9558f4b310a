package io.firn.alert;

import io.firn.alert.journal.Entry;
import io.firn.alert.journal.EntryFormat;
import io.firn.alert.journal.Journal;
import io.firn.common.Failure;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Opens the journal once for a task, checks that it is fit for this connector, and writes to it.
 * Thread-safe. Its calls block, and throw a Failure.
 */
final class JournalAccess {
  private final Journal journal;
  private final EntryFormat format;
  private final int partitions;
  private final LongSupplier clock;
  private volatile @Nullable Opened opened;

  /**
   * The journal as this task found it.
   *
   * @param time just before it was opened, in epoch milliseconds
   */
  record Opened(Journal.Topic topic, long time) {}

  JournalAccess(Journal journal, EntryFormat format, int partitions, LongSupplier clock) {
    this.journal = journal;
    this.format = format;
    this.partitions = partitions;
    this.clock = clock;
  }

  /** Over how many partitions of the journal the groups are spread. */
  int partitions() {
    return partitions;
  }

  /** Null until {@link #open} has succeeded. It does not block. */
  @Nullable Opened ifOpen() {
    return opened;
  }

  synchronized Opened open() {
    Opened known = opened;
    if (known == null) {
      long time = clock.getAsLong();
      Journal.Topic topic = journal.open();
      if (topic.partitions() < partitions) {
        throw Failure.fatal(
            "The alert journal %s has %d partition(s), and firn.alerts.partitions is %d. Set that to %d, or name a new topic in firn.alerts.topic."
                .formatted(topic.name(), topic.partitions(), partitions, topic.partitions()));
      }
      for (int partition = 0; partition < topic.partitions(); partition++) {
        if (format.holdsOtherData(journal, partition)) {
          throw Failure.fatal(
              "The topic %s holds records that are not this connector's alert journal, and nothing was written to it. Name a new topic in firn.alerts.topic."
                  .formatted(topic.name()));
        }
      }
      known = new Opened(topic, time);
      opened = known;
    }
    return known;
  }

  Journal.Topic describe() {
    return journal.describe();
  }

  /** Writes each entry to the partition that is its key. */
  void append(List<Map.Entry<Integer, Entry>> entries) {
    journal.append(entries.stream().map(e -> format.write(e.getKey(), e.getValue())).toList());
  }
}
