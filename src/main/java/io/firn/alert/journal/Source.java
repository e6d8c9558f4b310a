package io.firn.alert.journal;

import org.apache.kafka.common.TopicPartition;

/**
 * A partition that the connector reads.
 *
 * @param incarnation tells this log from an earlier or later topic of the same name
 */
public record Source(String topic, int partition, String incarnation) {
  public TopicPartition topicPartition() {
    return new TopicPartition(topic, partition);
  }

  public void write(Encoder out) {
    out.text(topic).number(partition).text(incarnation);
  }

  public static Source read(Decoder in) {
    return new Source(in.text(), in.integer(), in.text());
  }
}
