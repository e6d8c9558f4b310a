package io.firn.connect;

import io.firn.alert.AlertSettings;
import io.firn.delivery.DeliverySettings;
import io.firn.row.RowSettings;
import io.firn.snowflake.SnowflakeSettings;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;

/** One package's settings: how they are defined, and how they are checked against each other. */
record SettingGroup(
    String title,
    Consumer<ConfigDef> define,
    Function<AbstractConfig, Map<String, String>> crossChecks) {

  static final List<SettingGroup> ALL =
      List.of(
          new SettingGroup("Snowflake", SnowflakeSettings::define, SnowflakeSettings::problems),
          new SettingGroup("Tables and rows", RowSettings::define, RowSettings::problems),
          new SettingGroup("Delivery", DeliverySettings::define, DeliverySettings::problems),
          new SettingGroup("Alerts", AlertSettings::define, AlertSettings::problems),
          new SettingGroup("Compatibility", ConnectSettings::define, ConnectSettings::problems));

  ConfigDef definition() {
    ConfigDef definition = new ConfigDef();
    define.accept(definition);
    return definition;
  }

  /** What is wrong, by key. The cross-checks wait until each of the group's own keys parses. */
  Map<String, String> problems(Map<String, String> settings) {
    ConfigDef definition = definition();
    Map<String, String> problems = new LinkedHashMap<>();
    for (ConfigValue value : definition.validate(settings)) {
      // Any further message is about the null that took the place of an unreadable value.
      value.errorMessages().stream().findFirst().ifPresent(m -> problems.put(value.name(), m));
    }
    return problems.isEmpty()
        ? crossChecks.apply(new AbstractConfig(definition, settings, false))
        : problems;
  }
}
