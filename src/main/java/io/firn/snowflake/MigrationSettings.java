package io.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.firn.common.SettingsReader;
import io.firn.common.TransformSettings;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.config.AbstractConfig;
import org.jspecify.annotations.Nullable;

/**
 * The settings that decide how channels are named, and whose tokens a new channel takes over.
 *
 * @param prefixed whether names on the classic service start with the connector's
 * @param fromPrefixed whether a plain classic name succeeds the prefixed one
 * @param decisions by topic, or under {@code *} for all: whether to adopt a doubtful token
 * @param selection a hash of what decides which records reach the task: its transforms, predicates
 *     and brokers. A token means the same to two connectors only if they agree in these.
 */
public record MigrationSettings(
    boolean prefixed,
    boolean fromPrefixed,
    Migration migration,
    Map<String, Boolean> decisions,
    String selection) {

  /** How the high-performance service treats classic channels of Snowflake's own connector. */
  public enum Migration {
    SKIP,
    BEST_EFFORT,
    STRICT
  }

  static MigrationSettings parse(SettingsReader settings, AbstractConfig config) {
    Map<String, Boolean> decisions = new HashMap<>();
    for (String entry : config.getList(SnowflakeSettings.TAKEOVER)) {
      int colon = entry.lastIndexOf(':');
      String choice = entry.substring(colon + 1).strip().toLowerCase(Locale.ROOT);
      if (!choice.equals("adopt") && !choice.equals("ignore")) {
        settings.problem(
            SnowflakeSettings.TAKEOVER,
            "Write each entry as TOPIC:adopt or TOPIC:ignore, or as adopt or ignore alone.");
      }
      decisions.put(colon < 0 ? "*" : entry.substring(0, colon).strip(), choice.equals("adopt"));
    }
    String migration = config.getString(SnowflakeSettings.MIGRATION);
    Migration unset = settings.is("firn.dialect", "v4") ? Migration.SKIP : Migration.BEST_EFFORT;
    return new MigrationSettings(
        config.getBoolean(SnowflakeSettings.PREFIX_CHANNELS)
            || config.getBoolean(SnowflakeSettings.MIGRATION_PREFIXED),
        config.getBoolean(SnowflakeSettings.FROM_PREFIXED),
        migration == null ? unset : Migration.valueOf(migration.toUpperCase(Locale.ROOT)),
        Map.copyOf(decisions),
        selection(settings));
  }

  /** This is a stored format. RaiseAlerts passes every record on, so rules do not count. */
  private static String selection(SettingsReader settings) {
    List<Map<String, String>> parts = new ArrayList<>();
    for (TransformSettings transform : TransformSettings.chain(settings)) {
      if (!transform.isRaiseAlerts()) {
        parts.add(under(settings, TransformSettings.CHAIN + "." + transform.alias() + "."));
        parts.add(
            under(settings, "predicates." + transform.settings().textOrEmpty("predicate") + "."));
      }
    }
    parts.add(under(settings, "consumer.override.bootstrap.servers"));
    return Hashing.sha256().hashString(parts.toString(), UTF_8).toString().substring(0, 12);
  }

  private static Map<String, String> under(SettingsReader settings, String prefix) {
    Map<String, String> found = new TreeMap<>();
    settings
        .entries()
        .forEach(
            (key, value) -> {
              if (key.startsWith(prefix)) {
                found.put(key.substring(prefix.length()), value.strip());
              }
            });
    return found;
  }

  /**
   * Whether the user said to adopt a doubtful token for this topic, or null if they did not say.
   */
  public @Nullable Boolean decision(String topic) {
    return decisions.getOrDefault(topic, decisions.get("*"));
  }
}
