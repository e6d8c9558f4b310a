package io.firn.connect;

import io.firn.delivery.Reposition;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What Connect's offset endpoints do to Snowflake. */
final class ConnectorOffsets {
  private ConnectorOffsets() {}

  static void alter(FirnSinkConfig config, Map<TopicPartition, @Nullable Long> offsets) {
    try (Wiring wiring = new Wiring(config)) {
      Reposition.to(offsets, wiring.sink);
    }
  }
}
