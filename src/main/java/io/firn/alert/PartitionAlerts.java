package io.firn.alert;

import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.kafka.connect.sink.SinkRecord;

/** Alerting on one original partition. All offsets are original offsets. Task thread only. */
public interface PartitionAlerts {
  /**
   * The lowest offset that it wants next; delivery rewinds the partition to it if need be. It lies
   * back when windows must be rebuilt, and moves back in {@link Alerting#tick} to fetch alerts that
   * were shed while their queue was full. It leaps forward again when that queue is full or they
   * have all been fetched, and the records in between need not be shown to it.
   */
  long position();

  /**
   * Takes the SMT's header off the record and, unless its offset is below the position, acts on it
   * and moves the position past it. Sees every record that reaches the task, matching or not.
   */
  void accept(SinkRecord record);

  /**
   * Where alerting would have to resume if the task died now, as a short text of digits, letters,
   * dots, dashes and colons. It stays safe to resume from however old it gets. Cheap: it is called
   * once per batch of rows.
   */
  String mark();

  /** The lowest offset still owed an alert row or a notification, or Long.MAX_VALUE. */
  long firstPending();

  /** The partition's alert metrics by name. The suppliers may be read from any thread. */
  Map<String, LongSupplier> metrics();

  /** Drops what is pending, which the partition's next owner will raise again. */
  void close();
}
