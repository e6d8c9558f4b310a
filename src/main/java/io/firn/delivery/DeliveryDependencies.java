package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.delivery.source.SourceLogs;
import io.firn.schema.Layout;
import io.firn.schema.Tables;
import java.time.Duration;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * All that delivery works with.
 *
 * @param flushLag how long the channels may hold a row before they send it
 * @param logs null to make no checks on the topics
 */
public record DeliveryDependencies(
    DeliverySettings settings,
    Duration flushLag,
    Routing routing,
    Layout layout,
    Tables tables,
    Channels channels,
    @Nullable SourceLogs logs,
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

  /** What is known of a connector's transforms before any record has been through them. */
  public interface Routing {
    /**
     * The one name that the transforms give this topic's records, or null if only they can tell.
     */
    @Nullable String renamedTopic(String topic);

    /** Whether this name is known to stand for all the records of exactly one topic. */
    boolean hasOneSource(String renamed);
  }
}
