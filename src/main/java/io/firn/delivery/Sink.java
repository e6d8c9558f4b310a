package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.schema.Layout;
import io.firn.schema.Tables;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * All that delivery works with.
 *
 * @param flushLag how long the channels may hold a row before they send it
 * @param alerting null for a connector without rules
 */
public record Sink(
    DeliverySettings settings,
    Duration flushLag,
    Routing routing,
    Layout layout,
    Tables tables,
    Channels channels,
    @Nullable Alerting alerting) {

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

  /** Whether partitions keep a bookmark, which spares a clean restart repeated notifications. */
  boolean bookmarks() {
    return alerting != null && alerting.notifies();
  }
}
