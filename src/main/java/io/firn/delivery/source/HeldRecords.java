package io.firn.delivery.source;

import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * The rest of a poll, kept while its first record waits for a column or a channel. A rewind would
 * bring the same records back, but Connect would convert them again, and send another dead letter
 * for each that its converter refuses.
 */
public final class HeldRecords {
  private final Deque<SinkRecord> records = new ArrayDeque<>(0);
  private long until;

  public boolean isEmpty() {
    return records.isEmpty();
  }

  /** The record must be the next that was put after the last one added. */
  public void add(SinkRecord record) {
    records.add(record);
    until = record.originalKafkaOffset() + 1;
  }

  /** The consumer has moved between these offsets, and put no record. */
  public boolean extend(long from, long to) {
    boolean adjoins = !isEmpty() && until == from;
    if (adjoins) {
      until = to;
    }
    return adjoins;
  }

  /** The offset after those that these records stand for. */
  public long until() {
    return until;
  }

  public SinkRecord first() {
    return records.element();
  }

  public Collection<SinkRecord> all() {
    return Collections.unmodifiableCollection(records);
  }

  /** Returns the offset at which rows go on. */
  public long removeFirst() {
    records.remove();
    return isEmpty() ? until : first().originalKafkaOffset();
  }

  public void clear() {
    records.clear();
  }

  /** They are of use only while the rows wait for the first of them. */
  public void dropUnlessAt(long nextRow) {
    if (!isEmpty() && first().originalKafkaOffset() != nextRow) {
      records.clear();
    }
  }
}
