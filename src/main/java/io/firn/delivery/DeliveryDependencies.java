package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.schema.Layout;
import io.firn.schema.Tables;
import java.time.Duration;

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
  ChannelKey key(String topic, int partition, String renamed) {
    return new ChannelKey(
        layout.tableFor(renamed),
        topic,
        partition,
        settings.generation(topic),
        new ChannelKey.Renamed(renamed, routing.hasOneSource(renamed)),
        false);
  }

  /** How long a row may stay uncommitted before its channel counts as stalled. */
  long patienceMillis() {
    return flushLag.plus(settings.stallTimeout()).toMillis();
  }
}
