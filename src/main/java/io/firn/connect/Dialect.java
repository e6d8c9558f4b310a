package io.firn.connect;

import io.firn.row.RowSettings;
import io.firn.snowflake.SnowflakeSettings;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;

/**
 * Which generation of Snowflake's connector a config was written for. Their defaults conflict, and
 * once {@code connector.class} names Firn only the other keys can tell them apart.
 */
enum Dialect {
  /** Versions 2 and 3, and any config written for Firn: the defaults are the definitions' own. */
  V3,
  V4;

  static final String KEY = "firn.dialect";
  static final String INGESTION_METHOD = "snowflake.ingestion.method";
  static final String COMPATIBILITY_CHECK =
      "snowflake.streaming.validate.compatibility.with.classic";
  private static final String OFFSET_MIGRATION = "snowflake.streaming.classic.offset.migration";
  private static final Map<String, String> V4_DEFAULTS =
      Map.ofEntries(
          Map.entry(SnowflakeSettings.SERVICE, "high_performance"),
          Map.entry(RowSettings.SCHEMATIZATION, "true"),
          Map.entry(RowSettings.SANITIZE_TABLES, "false"),
          Map.entry(RowSettings.NORMALIZE_COLUMNS, "false"));

  static Dialect of(Map<String, String> settings) {
    String chosen = settings.get(KEY);
    boolean v4 = chosen == null ? marksV4(settings) : chosen.strip().equalsIgnoreCase("v4");
    return v4 ? V4 : V3;
  }

  static Map<String, String> problems(Map<String, String> settings) {
    if (settings.containsKey(KEY)
        || !settings.containsKey(INGESTION_METHOD)
        || !marksV4(settings)) {
      return Map.of();
    }
    return Map.of(
        KEY,
        "This config has %s, from v2 and v3 of Snowflake's connector, and %s, from v4. Their table names, layouts and channels differ: set %s to v3 or v4, whichever has been loading these topics."
            .formatted(
                INGESTION_METHOD,
                settings.containsKey(OFFSET_MIGRATION) ? OFFSET_MIGRATION : COMPATIBILITY_CHECK,
                KEY));
  }

  /** The settings, with this dialect's name and defaults wherever they are silent. */
  Map<String, String> complete(Map<String, String> settings) {
    Map<String, String> complete = new HashMap<>(this == V4 ? V4_DEFAULTS : Map.of());
    complete.putAll(settings);
    // One spelling for all who read it. Any other value stays, to be refused.
    if (settings.getOrDefault(KEY, toString()).strip().equalsIgnoreCase(toString())) {
      complete.put(KEY, toString());
    }
    return complete;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Version 4 refuses to start without one of these. */
  private static boolean marksV4(Map<String, String> settings) {
    return settings.containsKey(OFFSET_MIGRATION)
        || settings.getOrDefault(COMPATIBILITY_CHECK, "").strip().equalsIgnoreCase("false");
  }
}
