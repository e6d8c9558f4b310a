package io.firn.delivery;

import io.firn.common.SettingsReader;
import io.firn.delivery.DeliveryDependencies.Routing;
import io.firn.row.RowSettings;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;

/** A connector's settings and transforms, for running the real delivery code against models. */
public final class Scenario implements Routing {
  public final boolean routed;
  final DeliverySettings delivery;
  final RowSettings rows;

  /**
   * A routed scenario sends each record to the table that its field "to" names. Otherwise the
   * topics "one" and "two" both go to T0.
   */
  public Scenario(boolean routed, Map<String, String> overrides) {
    this.routed = routed;
    Map<String, String> settings = new HashMap<>();
    settings.put("jmx", "false");
    settings.put("errors.tolerance", "all");
    settings.put("snowflake.enable.schematization", "true");
    settings.put("snowflake.topic2table.map", "one:T0,two:T0");
    settings.put("behavior.on.null.values", "ignore");
    settings.put("firn.on.mismatch", "reject");
    settings.putAll(overrides);
    delivery = SettingsReader.read(settings, DeliverySettings::new);
    rows = SettingsReader.read(settings, RowSettings::new);
  }

  /** Drops a record that has the field "filtered", and routes the others. */
  SinkRecord transform(SinkRecord r) {
    Map<?, ?> value = r.value() == null ? Map.of() : (Map<?, ?>) r.value();
    if (value.containsKey("filtered")) {
      return null;
    }
    String topic = routed && value.get("to") instanceof String to ? to : r.topic();
    return r.newRecord(topic, r.kafkaPartition(), null, r.key(), null, r.value(), r.timestamp());
  }

  @Override
  public String renamedTopic(String topic) {
    return routed ? null : topic;
  }

  /** No channel here has a predecessor to adopt. */
  @Override
  public boolean hasOneSource(String renamed) {
    return false;
  }

  @Override
  public String toString() {
    return routed ? "routed" : "one table";
  }
}
