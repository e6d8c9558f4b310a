package io.firn.row;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/**
 * The entries of {@code snowflake.topic2table.map}. A topic takes the entry that names it, else the
 * first whose pattern matches all of it. A catch-all comes last wherever it is written.
 */
public final class TopicMap {
  /** Spaces include the no-break ones that come with text copied from a web page. */
  private static final Pattern ENTRY =
      Pattern.compile(
          "(?U)\\s*(?:\"([^\"]+)\"|([^\\s:,\"]+))\\s*:\\s*((?:\"[^\"]+\"|[^\\s:,\"]++)++)\\s*(?:,[\\s,]*|\\z)");

  private static final String PART = "(\"[^\"]+\"|[\\w${}]+)";
  private static final Pattern TARGET = Pattern.compile("(?:" + PART + "\\.)?" + PART);
  private static final Pattern GROUP = Pattern.compile("\\$(?:(\\d)|\\{(\\w+)})");

  private record Entry(Pattern topics, @Nullable String schema, String table) {
    boolean isCatchAll() {
      return topics.matcher("\0").matches();
    }
  }

  private final Map<String, Entry> entries = new LinkedHashMap<>();
  private final List<Entry> inOrder;
  private final boolean substitutes;

  /**
   * Parses the setting, or throws IllegalArgumentException saying what is wrong with it.
   *
   * @param substitutes whether {@code $1} and <code>${name}</code> stand for the pattern's groups
   * @param dotsInNames whether an unquoted {@code a.b} is one name, as in Snowflake's connector v4
   */
  TopicMap(String setting, boolean substitutes, boolean dotsInNames) {
    this.substitutes = substitutes;
    String text = setting.strip();
    Matcher entry = ENTRY.matcher(text);
    for (int at = 0; at < text.length(); at = entry.end()) {
      if (!entry.region(at, text.length()).lookingAt()) {
        throw new IllegalArgumentException(
            "Expected topic:table pairs separated by commas, but found '"
                + text.substring(at)
                + "'. Put a side in double quotes if it has a colon, comma or space.");
      }
      String topic = entry.group(1) != null ? entry.group(1) : entry.group(2);
      if (entries.put(topic, entry(topic, entry.group(3), dotsInNames)) != null) {
        throw new IllegalArgumentException("'" + topic + "' has two entries. Remove one.");
      }
    }
    inOrder = new ArrayList<>(entries.values());
    inOrder.sort(Comparator.comparing(Entry::isCatchAll));
  }

  /** The left sides that match none of these topics. */
  public List<String> unmatched(Collection<String> topics) {
    return entries.values().stream()
        .map(Entry::topics)
        .filter(left -> !topics.contains(left.pattern()))
        .filter(left -> topics.stream().noneMatch(left.asMatchPredicate()))
        .map(Pattern::pattern)
        .toList();
  }

  @Nullable TableName find(String topic) {
    Entry exact = entries.get(topic);
    for (Entry entry : exact != null ? List.of(exact) : inOrder) {
      Matcher match = entry.topics().matcher(topic);
      boolean matches = match.matches();
      if (matches || exact != null) {
        Matcher groups = matches && substitutes ? match : null;
        String schema = entry.schema();
        return new TableName(
            schema == null ? null : name(schema, groups), name(entry.table(), groups));
      }
    }
    return null;
  }

  private Entry entry(String topic, String target, boolean dotsInNames) {
    Pattern topics;
    try {
      topics = Pattern.compile(topic);
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException(
          "'%s' is not a topic or a regular expression (%s). To match every topic, write .*"
              .formatted(topic, e.getDescription()),
          e);
    }
    for (Matcher group = GROUP.matcher(target); substitutes && group.find(); ) {
      if (group.group(2) != null && !topic.contains("(?<" + group.group(2) + ">")) {
        throw new IllegalArgumentException("'" + topic + "' has no group for " + group.group());
      }
    }
    if (dotsInNames && !target.contains("\"")) {
      return new Entry(topics, null, target);
    }
    Matcher parts = TARGET.matcher(target);
    if (!parts.matches()) {
      throw new IllegalArgumentException(
          "'"
              + target
              + "' must be table or schema.table, in the connector's own database. Put a name in double quotes if it has more than letters, digits, _ and $.");
    }
    return new Entry(topics, parts.group(1), parts.group(2));
  }

  private static String name(String written, @Nullable Matcher topic) {
    boolean quoted = written.startsWith("\"");
    String name = quoted ? written.substring(1, written.length() - 1) : written;
    if (topic != null) {
      name =
          GROUP
              .matcher(name)
              .replaceAll(
                  group ->
                      Matcher.quoteReplacement(
                          groupText(topic, group.group(1), group.group(2), group.group())));
    }
    return quoted ? name : Names.fold(name);
  }

  /** A dollar sign is legal in a name, so {@code $1} stays as it is unless there is a group 1. */
  private static String groupText(
      Matcher topic, @Nullable String number, String name, String written) {
    if (number != null
        && (topic.groupCount() == 0 || Integer.parseInt(number) > topic.groupCount())) {
      return written;
    }
    String text = number != null ? topic.group(Integer.parseInt(number)) : topic.group(name);
    return text == null ? "" : text;
  }
}
