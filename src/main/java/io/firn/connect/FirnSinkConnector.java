package io.firn.connect;

import io.firn.common.Version;
import io.firn.delivery.AlterOffsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.Config;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Streams Kafka topics into Snowflake tables. The work is in {@link FirnSinkTask}. */
public final class FirnSinkConnector extends SinkConnector {
  private static final Logger LOG = LoggerFactory.getLogger(FirnSinkConnector.class);

  private Map<String, String> settings = Map.of();

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public ConfigDef config() {
    return FirnSinkConfig.definition();
  }

  @Override
  public Config validate(Map<String, String> settings) {
    Map<String, ConfigValue> values = new LinkedHashMap<>();
    for (ConfigValue value : config().validate(Dialect.complete(settings))) {
      values.put(
          value.name(),
          new ConfigValue(
              value.name(), value.value(), value.recommendedValues(), new ArrayList<>()));
    }
    // An undefined key is reported without its value, which may be a secret. Each message starts
    // with its key, because the worker's answer to a POST lists only the messages.
    FirnSinkConfig.problems(settings)
        .forEach(
            (key, problem) ->
                values
                    .computeIfAbsent(key, ConfigValue::new)
                    .addErrorMessage(key + ": " + problem));
    return new Config(new ArrayList<>(values.values()));
  }

  @Override
  public void start(Map<String, String> settings) {
    FirnSinkConfig config = FirnSinkConfig.of(settings);
    LOG.info(
        "{} loads {}.{} through the {} service, with the names and defaults of {}",
        config.name(),
        config.snowflake().database(),
        config.snowflake().schema(),
        config.snowflake().service(),
        config.dialect());
    FirnSinkConfig.ignored(settings)
        .forEach((key, reason) -> LOG.warn("{} has no effect. {}", key, reason));
    this.settings = new HashMap<>(settings);
  }

  @Override
  public Class<? extends Task> taskClass() {
    return FirnSinkTask.class;
  }

  /**
   * Passes every setting on unchanged. Before the worker writes task configs to its config topic,
   * it replaces each secret with the reference that it came from, such as <code>${file:...}</code>.
   * It can do that only for a setting whose key and value are the same as the connector's.
   */
  @Override
  public List<Map<String, String>> taskConfigs(int tasks) {
    List<Map<String, String>> configs = new ArrayList<>();
    for (int id = 0; id < tasks; id++) {
      Map<String, String> config = new HashMap<>(settings);
      config.put(FirnSinkConfig.TASK_ID, Integer.toString(id));
      configs.add(config);
    }
    return configs;
  }

  @Override
  public boolean alterOffsets(Map<String, String> settings, Map<TopicPartition, Long> offsets) {
    try (Wiring wiring = new Wiring(FirnSinkConfig.of(settings), false)) {
      AlterOffsets.to(offsets, wiring.sink);
    }
    return true;
  }

  @Override
  public void stop() {}
}
