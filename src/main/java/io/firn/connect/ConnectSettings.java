package io.firn.connect;

import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString;

/** The settings of the connector as a whole, and what it requires of Connect's own. */
final class ConnectSettings {
  private static final String TABLE_TYPE = "snowflake.autocreate.table.type";
  private static final String ICEBERG = "snowflake.streaming.iceberg.enabled";
  private static final String TOLERANCE = "errors.tolerance";
  private static final String DEAD_LETTERS = "errors.deadletterqueue.topic.name";
  private static final String ERROR_LOG = "errors.log.enable";
  private static final String SNOWFLAKES_CONVERTERS = "com.snowflake.kafka.connector.records.";
  private static final String NO_ICEBERG =
      "Firn does not write Iceberg tables. Remove this setting to load ordinary tables, or keep Snowflake's connector for these topics.";

  private ConnectSettings() {}

  static void define(ConfigDef keys) {
    keys.define(
            Dialect.KEY,
            STRING,
            "v3",
            CaseInsensitiveValidString.in("v3", "v4"),
            LOW,
            "Whose defaults, table names and channel names apply: those of `v3` (and v2) or `v4` of Snowflake's connector. Unset, it is inferred from the other keys.")
        .define(
            TABLE_TYPE,
            STRING,
            "snowflake",
            CaseInsensitiveValidString.in("snowflake", "none", "iceberg"),
            LOW,
            "`snowflake` creates a topic's table when it is missing, and `none` fails the task instead. `iceberg` is refused.")
        .define(
            "snowflake.validation",
            STRING,
            "server_side",
            CaseInsensitiveValidString.in("server_side", "client_side"),
            LOW,
            "In a v4 config, whether column names and JSON text follow v4's `server_side` or `client_side` rules. Either way, Firn checks each row before sending it.")
        .define(ICEBERG, BOOLEAN, false, LOW, "True is refused: Firn writes no Iceberg tables.");
  }

  static Map<String, String> problems(AbstractConfig config) {
    Map<String, String> problems = new LinkedHashMap<>();
    if (config.getBoolean(ICEBERG)) {
      problems.put(ICEBERG, NO_ICEBERG);
    }
    if (config.getString(TABLE_TYPE).equalsIgnoreCase("iceberg")) {
      problems.put(TABLE_TYPE, NO_ICEBERG);
    }
    if (original(config, TOLERANCE).equalsIgnoreCase("all")
        && original(config, DEAD_LETTERS).isEmpty()
        && !original(config, ERROR_LOG).equalsIgnoreCase("true")) {
      problems.put(
          TOLERANCE,
          "Bad records would be dropped without a trace. Set %s to keep them, or %s=true to log where they are."
              .formatted(DEAD_LETTERS, ERROR_LOG));
    }
    for (String key : List.of("key.converter", "value.converter")) {
      if (original(config, key).startsWith(SNOWFLAKES_CONVERTERS)) {
        problems.put(
            key,
            "Snowflake's own converters work only with its file-based connector. Use io.firn.connect.ExactJsonConverter for JSON, or io.confluent.connect.avro.AvroConverter for Avro.");
      }
    }
    return problems;
  }

  /** One of Connect's own settings, which Connect defines and checks; empty if it is not given. */
  private static String original(AbstractConfig config, String key) {
    return config.originals().getOrDefault(key, "").toString().strip();
  }
}
