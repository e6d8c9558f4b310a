package io.firn.kafka;

import io.firn.common.Failure;
import java.io.File;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.connector.policy.ConnectorClientConfigOverridePolicy;
import org.apache.kafka.connect.connector.policy.ConnectorClientConfigRequest;
import org.apache.kafka.connect.connector.policy.ConnectorClientConfigRequest.ClientType;
import org.apache.kafka.connect.health.ConnectorType;
import org.apache.kafka.connect.sink.SinkConnector;
import org.jspecify.annotations.Nullable;

/** The worker's settings. Connect has no API for them, so they are read from the worker's file. */
final class WorkerProperties {
  private static final Pattern COMMAND =
      Pattern.compile("\\S*Connect(?:Distributed|Standalone) (.+)");
  private static final String POLICY = "connector.client.config.override.policy";
  private static final Pattern KAFKAS_POLICY =
      Pattern.compile("(All|Allowlist|None|Principal)(ConnectorClientConfigOverridePolicy)?");

  private final Map<String, String> settings;

  /** The settings have no config provider references left. */
  WorkerProperties(Map<String, String> settings) {
    this.settings = Map.copyOf(settings);
  }

  /**
   * Null if the command is not a worker's, or its file is gone.
   *
   * @param command the main class and its arguments, joined by spaces
   */
  static @Nullable WorkerProperties ofCommand(String command) {
    Matcher worker = COMMAND.matcher(command);
    String arguments = worker.matches() ? worker.group(1) : "";
    // A space may be part of the path, or come before a standalone worker's connector files.
    for (int end = arguments.length(); end > 0; end = arguments.lastIndexOf(' ', end - 1)) {
      File file = new File(arguments.substring(0, end));
      if (file.isFile()) {
        return read(file.getPath());
      }
    }
    return null;
  }

  private static WorkerProperties read(String file) {
    try {
      Properties properties = Utils.loadProps(file);
      Map<String, String> written = Utils.propsToStringMap(properties);
      // As in the worker, this runs the file's own config.providers over its values.
      return new WorkerProperties(
          PluginLoader.call(
              () ->
                  new AbstractConfig(new ConfigDef(), written, written, false).originalsStrings()));
    } catch (IOException | RuntimeException e) {
      // A provider's message might quote a secret.
      throw Failure.fatal(
          "The worker's file %s, or a secret that it refers to, cannot be read (%s). Restore it, or set %s and the login under %s"
              .formatted(
                  file,
                  e.getClass().getSimpleName(),
                  KafkaSettings.BOOTSTRAP,
                  KafkaSettings.PREFIX));
    }
  }

  String bootstrap() {
    // Workers before Kafka 4.0 have this default.
    return settings.getOrDefault(ClientConfigs.BOOTSTRAP, "localhost:9092");
  }

  Map<String, String> withPrefix(String prefix) {
    return Utils.entriesWithPrefix(settings, prefix);
  }

  /** Why the worker's override policy refuses each of these client settings that it does. */
  Map<String, String> refusals(String connector, Map<String, String> overrides) {
    Map<String, String> refusals = new TreeMap<>();
    if (overrides.isEmpty()) {
      return refusals;
    }
    String name = settings.getOrDefault(POLICY, "All").strip();
    try (ConnectorClientConfigOverridePolicy policy = newPolicy(name)) {
      policy.configure(settings);
      for (ClientType client : ClientType.values()) {
        var request =
            new ConnectorClientConfigRequest(
                connector,
                ConnectorType.SINK,
                SinkConnector.class,
                new HashMap<>(overrides),
                client);
        for (ConfigValue value : policy.validate(request)) {
          if (!value.errorMessages().isEmpty()) {
            refusals.put(
                value.name(),
                "The worker's %s, %s, does not let a connector set this. Remove it, or change the policy."
                    .formatted(POLICY, name));
          }
        }
      }
    } catch (Exception e) {
      throw Failure.fatal(
          "The worker's %s, %s, cannot be asked about the settings under %s (%s). Give the policy's full class name, or remove those settings."
              .formatted(POLICY, name, KafkaSettings.PREFIX, e.getClass().getSimpleName()));
    }
    return refusals;
  }

  private static ConnectorClientConfigOverridePolicy newPolicy(String name)
      throws ClassNotFoundException {
    Class<ConnectorClientConfigOverridePolicy> type = ConnectorClientConfigOverridePolicy.class;
    Matcher kafkas = KAFKAS_POLICY.matcher(name);
    String className =
        kafkas.matches()
            ? type.getPackageName() + "." + kafkas.group(1) + type.getSimpleName()
            : name;
    return Utils.newInstance(PluginLoader.LOADER.loadClass(className).asSubclass(type));
  }
}
