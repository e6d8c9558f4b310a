package io.firn.connect;

import io.firn.alert.AlertSettings;
import io.firn.delivery.DeliverySettings;
import io.firn.row.RowSettings;
import io.firn.snowflake.SnowflakeSettings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** A connector's settings, checked and parsed. Nothing here does I/O or logs a value. */
public final class FirnSinkConfig extends AbstractConfig {
  /** What the connector adds to its own settings to make a task's. */
  static final String TASK_ID = "firn.task.id";

  private final RowSettings rows = new RowSettings(this);
  private final SnowflakeSettings snowflake = new SnowflakeSettings(this);
  private final AlertSettings alerts = new AlertSettings(this);
  private final DeliverySettings delivery = new DeliverySettings(this);

  /** Throws a ConfigException that lists all of the {@link #problems}, if there are any. */
  public FirnSinkConfig(Map<String, String> settings) {
    super(definition(), checked(settings), false);
  }

  public static ConfigDef definition() {
    ConfigDef definition = new ConfigDef();
    SettingGroup.ALL.forEach(group -> group.define().accept(definition));
    return definition;
  }

  /** What stops these settings from running, by key. */
  public static Map<String, String> problems(Map<String, String> settings) {
    return Validation.problems(given(settings));
  }

  /** The settings that are accepted but have no effect, each with the reason. */
  public static Map<String, String> ignored(Map<String, String> settings) {
    return Validation.ignored(given(settings));
  }

  /** The settings with their dialect's defaults filled in, whether or not they are valid. */
  public static Map<String, String> complete(Map<String, String> settings) {
    Map<String, String> given = given(settings);
    return Dialect.of(given).complete(given);
  }

  public String name() {
    return original("name", "firn");
  }

  /** The topics as listed, or none if the connector subscribes by {@code topics.regex}. */
  public List<String> topics() {
    return Validation.topics(originalsStrings());
  }

  /** The topic's name after the transforms, or null if that may depend on the record. */
  public @Nullable String renamed(String topic) {
    return new TransformRouting(originalsStrings()).foresee(topic);
  }

  /** {@code v3} or {@code v4}. */
  public String dialect() {
    return Dialect.of(originalsStrings()).toString();
  }

  public RowSettings rows() {
    return rows;
  }

  public SnowflakeSettings snowflake() {
    return snowflake;
  }

  public AlertSettings alerts() {
    return alerts;
  }

  public DeliverySettings delivery() {
    return delivery;
  }

  String taskId() {
    return original(TASK_ID, "0");
  }

  private String original(String key, String fallback) {
    return originalsStrings().getOrDefault(key, fallback);
  }

  private static Map<String, String> checked(Map<String, String> settings) {
    Map<String, String> problems = problems(settings);
    if (!problems.isEmpty()) {
      throw new ConfigException(
          problems.entrySet().stream()
              .map(problem -> problem.getKey() + ": " + problem.getValue())
              .collect(Collectors.joining("\n")));
    }
    return complete(settings);
  }

  /** Providers are the worker's to choose: AbstractConfig would load and run any named here. */
  private static Map<String, String> given(Map<String, String> settings) {
    Map<String, String> given = new HashMap<>(settings);
    given.values().removeIf(value -> value == null);
    given.remove(CONFIG_PROVIDERS_CONFIG);
    return given;
  }
}
