package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.schema.Layout;
import io.firn.schema.Tables;
import java.time.Duration;
import org.apache.kafka.common.TopicPartition;

/**
 * All that delivery works with.
 *
 * @param flushLag how long the channels may hold a row before they send it
 */
public record DeliveryDependencies(
    DeliverySettings settings,
    Duration flushLag,
    Routing routing,
    Layout layout,
    Tables tables,
    Channels channels,
    Alerting alerting) {

  /** The channel for a partition's records that the transforms left with this topic. */
  ChannelKey key(TopicPartition partition, String renamed) {
    return new ChannelKey(
        layout.tableFor(renamed),
        partition.topic(),
        partition.partition(),
        settings.generation(partition.topic()),
        new ChannelKey.Renamed(renamed, routing.hasOneSource(renamed)),
        false);
  }

  /** How long a row may stay uncommitted before its channel counts as stalled. */
  long stallMillis() {
    return flushLag.plus(settings.stallTimeout()).toMillis();
  }

  boolean hasRules() {
    return !alerting.equals(Alerting.NONE);
  }
}
