package io.firn.simulation;

import java.util.Comparator;

/**
 * A record that was produced and that no transform drops.
 *
 * @param number counts the events of all topics, in the order in which they reached Kafka
 * @param producedAt the true time at which it reached Kafka
 */
record Event(
    int number,
    String topic,
    int partition,
    long offset,
    long producedAt,
    long time,
    String group,
    String kind,
    long amount,
    String user) {

  /** The order in which the promises are stated. */
  static final Comparator<Event> SORTED =
      Comparator.comparingLong(Event::time)
          .thenComparing(Event::topic)
          .thenComparingInt(Event::partition)
          .thenComparingLong(Event::offset);

  String id() {
    return topic + "-" + partition + "@" + offset;
  }
}
