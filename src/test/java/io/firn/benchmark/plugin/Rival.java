package io.firn.benchmark.plugin;

import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.connector.Task;
import org.apache.kafka.connect.sink.SinkConnector;

/** A connector that only hands its config to one task, of the class that {@link #TASK} names. */
public final class Rival extends SinkConnector {
  public static final String TASK = "rival.task";

  private Map<String, String> config;

  @Override
  public void start(Map<String, String> settings) {
    config = settings;
  }

  @Override
  public Class<? extends Task> taskClass() {
    try {
      return Class.forName(config.get(TASK)).asSubclass(Task.class);
    } catch (ClassNotFoundException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public List<Map<String, String>> taskConfigs(int maxTasks) {
    return List.of(config);
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef();
  }

  @Override
  public String version() {
    return "benchmark";
  }

  @Override
  public void stop() {}
}
