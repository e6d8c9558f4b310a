package io.firn.common;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigValue;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * Reads a connector's settings, or those under one prefix. Reading never throws. Each problem is
 * recorded against its full key, so that the user is told of all of them at once, and only the
 * first problem of a key is kept. What was read may be used only if there are no problems.
 */
public final class SettingsReader {
  private static final Pattern NAME = Pattern.compile("[A-Za-z0-9_-]{1,100}");
  private static final Pattern LENGTH = Pattern.compile("(\\d{1,9}) *(ms|s|m|h|d)");

  private final Map<String, String> settings;
  private final String prefix;
  private final Map<String, String> problems;
  private final Set<String> known;

  public SettingsReader(Map<String, String> settings) {
    this(settings, new TreeMap<>());
  }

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

  /** Runs the parser, and throws a ConfigException that lists its problems if it found any. */
  public static <T> T read(Map<String, String> settings, Function<SettingsReader, T> parser) {
    SettingsReader reader = new SettingsReader(settings);
    T parsed = parser.apply(reader);
    if (!reader.problems.isEmpty()) {
      throw new ConfigException(
          reader.problems.entrySet().stream()
              .map(problem -> problem.getKey() + ": " + problem.getValue())
              .collect(Collectors.joining("\n")));
    }
    return parsed;
  }

  /** The problems found so far under any prefix, by full key. */
  public Map<String, String> problems() {
    return Collections.unmodifiableMap(problems);
  }

  /** Checks the type and range of each defined setting, and returns the keys that are wrong. */
  public List<String> check(ConfigDef definition) {
    List<String> wrong = new ArrayList<>();
    for (ConfigValue value : definition.validate(entries())) {
      if (!value.errorMessages().isEmpty()) {
        // Any further message is about the null that Kafka puts in place of an unreadable value.
        problem(value.name(), value.errorMessages().get(0));
        wrong.add(value.name());
      }
    }
    return wrong;
  }

  /**
   * Checks the group's settings and returns their typed values. A wrong value is replaced by its
   * default, or by empty text if it has none, so that the caller can go on to find other problems.
   */
  public AbstractConfig values(SettingGroup group) {
    ConfigDef definition = group.definition();
    Map<String, String> usable = entries();
    // Given config.providers, AbstractConfig would load and run them. That is the worker's job.
    usable.keySet().retainAll(definition.names());
    for (String key : check(definition)) {
      usable.remove(key);
      if (!requireNonNull(definition.configKeys().get(key)).hasDefault()) {
        usable.put(key, "");
      }
    }
    return new AbstractConfig(definition, usable, false);
  }

  /** A copy of the settings under this prefix, with the prefix taken off their keys. */
  public Map<String, String> entries() {
    return Utils.entriesWithPrefix(settings, prefix);
  }

  /** A reader of the settings under {@code name.}, which shares this one's problems. */
  public SettingsReader within(String name) {
    return new SettingsReader(settings, prefix + name + ".", problems, known);
  }

  /** The value without the space around it, or null if it is absent or blank. */
  public @Nullable String text(String key) {
    known.add(prefix + key);
    String value = settings.get(prefix + key);
    return value == null || value.isBlank() ? null : value.strip();
  }

  public String textOrEmpty(String key) {
    return requireNonNullElse(text(key), "");
  }

  /** Records a problem, and returns empty text, if the setting is absent or blank. */
  public String required(String key) {
    if (!has(key)) {
      problem(key, "This setting needs a value.");
    }
    return textOrEmpty(key);
  }

  /** Whether the setting is given and has this value, in any letter case. */
  public boolean is(String key, String value) {
    return value.equalsIgnoreCase(text(key));
  }

  public boolean has(String key) {
    return text(key) != null;
  }

  /**
   * Null if the setting is absent or wrong. The parser says that it is wrong by throwing an
   * IllegalArgumentException, whose message is shown to the user and so must not quote a secret.
   */
  public <T> @Nullable T parse(String key, Function<String, T> parser) {
    String text = text(key);
    try {
      return text == null ? null : parser.apply(text);
    } catch (IllegalArgumentException e) {
      problem(key, String.valueOf(e.getMessage()));
      return null;
    }
  }

  /** The items between commas, without blank or repeated ones. */
  public List<String> list(String key) {
    return ((List<?>) ConfigDef.parseType(key, textOrEmpty(key), ConfigDef.Type.LIST))
        .stream()
            .map(Object::toString)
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

  /** Records a problem for each key under {@code list.} that nothing has read. */
  public void refuseUnread(String list) {
    String start = prefix + list + ".";
    List<String> listed = list(list);
    for (String key : settings.keySet()) {
      if (key.startsWith(start) && !known.contains(key)) {
        String name = key.substring(start.length()).split("\\.", -1)[0];
        problems.putIfAbsent(
            key,
            listed.contains(name)
                ? "There is no such setting." + guess(key, start + name + ".")
                : "'%s' is not listed in %s, so this would have no effect. List it, or remove this setting."
                    .formatted(name, prefix + list));
      }
    }
  }

  /** Compares only what follows the common start, which would make any two keys look alike. */
  private String guess(String key, String start) {
    List<String> endings =
        known.stream()
            .filter(other -> other.startsWith(start))
            .map(other -> other.substring(start.length()))
            .toList();
    return Spelling.guess(key.substring(Math.min(key.length(), start.length())), endings)
        .map(ending -> " Did you mean " + start + ending + "?")
        .orElse("");
  }

  private static String quote(String text) {
    return "'" + Ascii.truncate(text, 100, "…") + "'";
  }

  public static String oneOf(String text, List<String> choices) {
    String choice = text.toLowerCase(Locale.ROOT);
    if (!choices.contains(choice)) {
      throw new IllegalArgumentException(
          quote(text) + " is not one of: " + String.join(", ", choices) + ".");
    }
    return choice;
  }

  /** Parses a length of time, such as 500ms, 60s, 5m, 2h or 1d. */
  public static long millis(String text) {
    if (text.equals("0")) {
      return 0;
    }
    Matcher length = LENGTH.matcher(text);
    if (!length.matches()) {
      throw new IllegalArgumentException(
          quote(text)
              + " is not a length of time. Write a whole number and a unit, such as 500ms, 60s, 5m, 2h or 1d.");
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
