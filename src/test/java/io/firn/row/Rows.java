package io.firn.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;

/** Short ways to write settings, types and JSON in tests. */
public final class Rows {
  private Rows() {}

  /** Each setting is {@code key=value}. */
  public static RowSettings settings(String... settings) {
    return new RowSettings(config(settings));
  }

  static AbstractConfig config(String... settings) {
    ConfigDef keys = new ConfigDef();
    RowSettings.define(keys);
    return new AbstractConfig(keys, map(settings), false);
  }

  public static Map<String, String> map(String... settings) {
    Map<String, String> map = new HashMap<>();
    for (String setting : settings) {
      map.put(setting.split("=", 2)[0], setting.split("=", 2)[1]);
    }
    return map;
  }

  /** JSON written with single quotes. */
  public static Object json(String text) {
    return ExactJson.parse(text.replace('\'', '"').getBytes(UTF_8));
  }

  /** The inverse of {@link ColumnType#toString}. */
  public static ColumnType type(String sql) {
    String[] parts = sql.split("[(,)]", -1);
    ColumnType.Kind kind = ColumnType.Kind.valueOf(parts[0]);
    int first = parts.length > 1 ? Integer.parseInt(parts[1]) : 0;
    return sql.startsWith("TIME")
        ? new ColumnType(kind, 0, first)
        : new ColumnType(kind, first, parts.length > 3 ? Integer.parseInt(parts[2]) : 0);
  }
}
