package io.firn.connect;

import io.firn.alert.AlertSettings;
import io.firn.common.Failure;
import io.firn.common.Spelling;
import io.firn.row.RowSettings;
import io.firn.snowflake.SnowflakeSettings;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigTransformer;

/** Finds the settings that are wrong, and those that do nothing. */
final class Validation {
  private Validation() {}

  static Map<String, String> problems(Map<String, String> settings) {
    Map<String, String> problems = new TreeMap<>(Dialect.problems(settings));
    Map<String, String> complete = Dialect.of(settings).complete(settings);
    SettingGroup.ALL.forEach(group -> problems.putAll(group.problems(complete)));
    Set<String> known = FirnSinkConfig.definition().names();
    settings.forEach(
        (key, value) -> {
          if (startsWith(key, "firn.") && isUnknown(key, known)) {
            problems.put(key, noSuchSetting(key, known));
          }
          // A worker leaves a reference as it stands when it cannot resolve it. That is the cause
          // of whatever else is wrong with the value, so this message replaces any other.
          Matcher reference = ConfigTransformer.DEFAULT_PATTERN.matcher(value.strip());
          if (reference.matches() && (known.contains(key) || startsWith(key, "firn."))) {
            problems.put(
                key,
                "The worker did not resolve this reference. Check that its config.providers lists '%s', and that the file's key or the variable exists on every worker."
                    .formatted(reference.group(1)));
          }
        });
    return problems.isEmpty() ? routingProblems(complete) : problems;
  }

  /** Each listed topic must have a table that Snowflake can name, and that is not the alerts'. */
  private static Map<String, String> routingProblems(Map<String, String> settings) {
    AbstractConfig config = new AbstractConfig(FirnSinkConfig.definition(), settings, false);
    RowSettings rows = new RowSettings(config);
    AlertSettings alerts = new AlertSettings(config);
    SnowflakeSettings snowflake = new SnowflakeSettings(config);
    try {
      TransformRouting routing = new TransformRouting(settings);
      for (String topic : topics(settings)) {
        // Wider than Kafka's own rule, for the services that speak its protocol.
        if (!topic.matches("[\\w./:-]+")) {
          return Map.of(
              "topics",
              "'%s' cannot be a topic's name. Separate names with commas, or give a pattern as topics.regex."
                  .formatted(topic));
        }
        String renamed = routing.foresee(topic);
        if (renamed == null) {
          continue;
        }
        String table = snowflake.qualified(rows.tableFor(renamed));
        if (alerts.hasRules() && table.equals(snowflake.qualified(alerts.table()))) {
          return Map.of(
              AlertSettings.TABLE,
              "Topic %s goes to this table too. Name another here, or for the topic in %s."
                  .formatted(topic, RowSettings.TOPIC_MAP));
        }
      }
      return Map.of();
    } catch (Failure e) {
      return Map.of(RowSettings.TOPIC_MAP, String.valueOf(e.getMessage()));
    } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
      return Map.of(
          "transforms", "A RegexRouter's regex or replacement is wrong: " + e.getMessage());
    }
  }

  static List<String> topics(Map<String, String> settings) {
    return Arrays.stream(settings.getOrDefault("topics", "").split(",", -1))
        .map(String::strip)
        .filter(topic -> !topic.isEmpty())
        .toList();
  }

  /** An unknown {@code snowflake.} key is no error: a later release of theirs may have it. */
  static Map<String, String> ignored(Map<String, String> settings) {
    Map<String, String> ignored = new TreeMap<>();
    Set<String> known = FirnSinkConfig.definition().names();
    Map<String, String> reasons = RetiredSettings.in(Dialect.of(settings).complete(settings));

    for (String key : settings.keySet()) {
      String reason = reasons.get(key);
      if (reason != null) {
        ignored.put(key, reason);
      } else if (startsWith(key, "snowflake.") && isUnknown(key, known)) {
        ignored.put(key, noSuchSetting(key, known));
      }
    }
    if (!settings.containsKey(Dialect.KEY) && Dialect.of(settings) == Dialect.V4) {
      // It may be all that marks the config as one for v4. Removed, it would send rows to other
      // tables.
      ignored.remove(Dialect.COMPATIBILITY_CHECK);
    }
    return ignored;
  }

  private static boolean startsWith(String key, String prefix) {
    return key.strip().toLowerCase(Locale.ROOT).startsWith(prefix);
  }

  private static boolean isUnknown(String key, Set<String> known) {
    return !known.contains(key)
        && !key.equals(FirnSinkConfig.TASK_ID)
        && !key.startsWith(AlertSettings.DESTINATIONS + ".");
  }

  private static String noSuchSetting(String key, Set<String> known) {
    return "Firn has no setting '%s'. The nearest is '%s'."
        .formatted(key, Spelling.nearest(key.strip().toLowerCase(Locale.ROOT), known));
  }
}
