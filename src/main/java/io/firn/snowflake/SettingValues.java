package io.firn.snowflake;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/** Reads the forms of value that several settings share. */
public final class SettingValues {
  private SettingValues() {}

  /** The text of a string or password, empty if it is unset. */
  public static String text(AbstractConfig config, String key) {
    if (config.typeOf(key) == ConfigDef.Type.PASSWORD) {
      return config.getPassword(key) == null ? "" : config.getPassword(key).value();
    }
    return config.getString(key) == null ? "" : config.getString(key);
  }

  public static String required(AbstractConfig config, String key) {
    String value = text(config, key);
    if (value.isEmpty()) {
      throw new BadSetting(key, "This setting needs a value.");
    }
    return value;
  }

  static <E extends Enum<E>> E choice(AbstractConfig config, String key, E whenUnset) {
    String value = text(config, key).toUpperCase(Locale.ROOT);
    return value.isEmpty() ? whenUnset : Enum.valueOf(whenUnset.getDeclaringClass(), value);
  }

  /** A list of {@code name:value}, with names in any letter case. */
  static Map<String, String> pairs(AbstractConfig config, String key) {
    Map<String, String> pairs = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    for (String entry : text(config, key).split(",", -1)) {
      String[] parts = entry.strip().split("\\s*:\\s*", 2);
      if (parts.length == 2 && !parts[0].isEmpty() && !parts[1].isEmpty()) {
        pairs.put(parts[0], parts[1]);
      } else if (!entry.isBlank()) {
        throw new BadSetting(key, "Write each entry as name:value, with commas between entries.");
      }
    }
    return pairs;
  }
}
