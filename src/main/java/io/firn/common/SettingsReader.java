package io.firn.common;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The settings under one prefix, for keys that hold a name of the user's and so fit no ConfigDef.
 * Reading never throws: each problem is filed under its own full key.
 */
public final class SettingsReader {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_-]{1,100}");
  private static final Pattern LENGTH = Pattern.compile("(\\d{1,9}) *(ms|s|m|h|d)");

  private final Map<String, String> settings;
  private final String prefix;
  private final Map<String, String> problems;
  private final Set<String> known;

  public SettingsReader(Map<String, String> settings, Map<String, String> problems) {
    this(settings, "", problems, new TreeSet<>());
  }

  private SettingsReader(
      Map<String, String> settings,
      String prefix,
      Map<String, String> problems,
      Set<String> known) {
    this.settings = settings;
    this.prefix = prefix;
    this.problems = problems;
    this.known = known;
  }

  public SettingsReader within(String name) {
    return new SettingsReader(settings, prefix + name + ".", problems, known);
  }

  /** The value without the space around it, or null if it is absent or blank. */
  public @Nullable String text(String key) {
    known.add(prefix + key);
    String value = settings.get(prefix + key);
    return value == null || value.isBlank() ? null : value.strip();
  }

  public boolean has(String key) {
    return text(key) != null;
  }

  /** Null if it is absent, or if the parser throws IllegalArgumentException. */
  public <T> @Nullable T parse(String key, Function<String, T> parser) {
    String text = text(key);
    try {
      return text == null ? null : parser.apply(text);
    } catch (IllegalArgumentException e) {
      problem(key, String.valueOf(e.getMessage()));
      return null;
    }
  }

  public List<String> list(String key) {
    String text = text(key);
    return Arrays.stream((text == null ? "" : text).split(","))
        .map(String::strip)
        .filter(item -> !item.isEmpty())
        .distinct()
        .toList();
  }

  /** A list whose items go on to be parts of keys. */
  public List<String> names(String key) {
    List<String> names = new ArrayList<>(list(key));
    if (names.removeIf(name -> !NAME.matcher(name).matches())) {
      problem(key, "List names of up to 100 letters, digits, _ and -, with commas between them.");
    }
    return names;
  }

  public void problem(String key, String message) {
    problems.putIfAbsent(prefix + key, message);
  }

  /** Reports each key under the list's own that nothing has read. */
  public void refuseUnread(String list) {
    String start = prefix + list + ".";
    List<String> listed = list(list);
    for (String key : settings.keySet()) {
      if (key.startsWith(start) && !known.contains(key)) {
        String name = key.substring(start.length()).split("\\.", -1)[0];
        problems.putIfAbsent(
            key,
            listed.contains(name)
                ? "There is no such setting. Did you mean " + Spelling.nearest(key, known) + "?"
                : "'%s' is not listed in %s, so this would have no effect. List it, or remove this setting."
                    .formatted(name, prefix + list));
      }
    }
  }

  public static String oneOf(String text, List<String> choices) {
    String choice = text.toLowerCase(Locale.ROOT);
    if (!choices.contains(choice)) {
      throw new IllegalArgumentException(
          "'" + text + "' is not one of: " + String.join(", ", choices) + ".");
    }
    return choice;
  }

  /** Milliseconds, from such as 500ms, 60s, 5m, 2h or 1d. */
  public static long millis(String text) {
    if (text.equals("0")) {
      return 0;
    }
    Matcher length = LENGTH.matcher(text);
    if (!length.matches()) {
      throw new IllegalArgumentException(
          "'"
              + text
              + "' is not a length of time. Write a whole number and a unit, such as 500ms, 60s, 5m, 2h or 1d.");
    }
    long count = Long.parseLong(length.group(1));
    return switch (length.group(2)) {
      case "d" -> Duration.ofDays(count).toMillis();
      case "h" -> Duration.ofHours(count).toMillis();
      case "m" -> Duration.ofMinutes(count).toMillis();
      case "s" -> Duration.ofSeconds(count).toMillis();
      default -> count;
    };
  }
}
