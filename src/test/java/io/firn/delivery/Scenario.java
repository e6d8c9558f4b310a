package io.firn.delivery;

import io.firn.alert.AlertSettings;
import io.firn.alert.RaiseAlerts;
import io.firn.common.SettingsReader;
import io.firn.row.RowSettings;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkRecord;

/** A connector's settings and transforms, for running the real delivery code against models. */
final class Scenario implements Routing {
  enum Rules {
    NONE,
    /** {@code big}, for each record whose n is 7 or more. */
    PLAIN,
    /** Also {@code second}, whose test a half-filled window gets wrong in both directions. */
    WINDOWED
  }

  /** How many matching records the windowed rule remembers, so that its replay point moves. */
  static final int REMEMBERED = 5;

  final Rules rules;
  final boolean routed;
  final DeliverySettings delivery;
  final RowSettings rows;
  final AlertSettings alerts;
  private final RaiseAlerts<SinkRecord> raiseAlerts = new RaiseAlerts<>();

  /** A routed scenario sends each record to the table that its field "to" names. */
  Scenario(Rules rules, boolean routed, Map<String, String> overrides) {
    this.rules = rules;
    this.routed = routed;
    Map<String, String> settings = new HashMap<>();
    settings.put("jmx", "false");
    settings.put("errors.tolerance", "all");
    settings.put("snowflake.enable.schematization", "true");
    settings.put("snowflake.topic2table.map", "one:T0,two:T0");
    settings.put("behavior.on.null.values", "ignore");
    settings.put("firn.on.mismatch", "reject");
    if (rules != Rules.NONE) {
      settings.put("transforms", "a");
      settings.put("transforms.a.type", RaiseAlerts.class.getName());
      settings.put("transforms.a.rules", rules == Rules.PLAIN ? "big" : "big,second");
      settings.put("transforms.a.rules.big.when", "value.n >= 7");
      settings.put("firn.alerts.destinations", "hook");
      settings.put("firn.alerts.destinations.hook.type", "webhook");
      settings.put("firn.alerts.destinations.hook.url", "http://127.0.0.1:1/");
      settings.put("firn.alerts.destinations.hook.severities", "warning");
    }
    if (rules == Rules.WINDOWED) {
      settings.put("transforms.a.rules.second.when", "value.n < 5");
      settings.put("transforms.a.rules.second.window", "1h");
      settings.put("transforms.a.rules.second.having", "window.count == 2");
      settings.put("transforms.a.rules.second.quiet", "0s");
      settings.put("firn.alerts.window.max.records", Integer.toString(REMEMBERED));
    }
    settings.putAll(overrides);
    ConfigDef definition = new ConfigDef();
    AlertSettings.define(definition);
    AbstractConfig config = new AbstractConfig(definition, settings, false);
    delivery = SettingsReader.read(settings, DeliverySettings::new);
    rows = SettingsReader.read(settings, RowSettings::new);
    alerts = new AlertSettings(config);
    if (rules != Rules.NONE) {
      raiseAlerts.configure(config.originalsWithPrefix("transforms.a."));
    }
  }

  /** Drops a record that has the field "filtered", routes, and marks matches. */
  SinkRecord transform(SinkRecord r) {
    Map<?, ?> value = r.value() == null ? Map.of() : (Map<?, ?>) r.value();
    if (value.containsKey("filtered")) {
      return null;
    }
    String topic = routed && value.get("to") instanceof String to ? to : r.topic();
    SinkRecord renamed =
        r.newRecord(topic, r.kafkaPartition(), null, r.key(), null, r.value(), r.timestamp());
    return rules == Rules.NONE ? renamed : raiseAlerts.apply(renamed);
  }

  @Override
  public String foresee(String topic) {
    return routed ? null : topic;
  }

  /** No channel here has a predecessor to adopt. */
  @Override
  public boolean hasOneSource(String renamed) {
    return false;
  }

  @Override
  public String toString() {
    return "rules " + rules + (routed ? ", routed" : "");
  }
}
