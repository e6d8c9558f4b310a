package io.firn.row;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.common.SettingsReader;
import java.util.HashMap;
import java.util.Map;

/** Short ways to write settings, types and JSON in tests. */
public final class Rows {
  private Rows() {}

  /** Each setting is {@code key=value}. */
  public static RowSettings settings(String... settings) {
    return SettingsReader.read(map(settings), RowSettings::new);
  }

  static Map<String, String> problems(String... settings) {
    SettingsReader reader = new SettingsReader(map(settings));
    var unused = new RowSettings(reader);
    return reader.problems();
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
