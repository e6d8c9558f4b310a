package io.firn.alert.file;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.CollectionStartEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.StreamReader;

/**
 * Turns YAML text into nodes. It uses only SnakeYAML's parser, so nothing in a file can name a Java
 * class. SnakeYAML's own nodes would not do: they hide the tag in {@code when: ! has(value.x)}, and
 * the rule would silently lose its negation.
 */
final class YamlReader {
  /** Bounds a file's bytes, and also its characters once each alias is written out. */
  static final int MAX_SIZE = 1 << 20;

  private static final int MAX_DEPTH = 50;
  private static final int MAX_ALIASES = 1000;
  private static final String QUOTE =
      "Put a value in double quotes if it starts with one of ! { [ ' \" & * % @, or holds ': ' or '"
          + " #'.";

  /** A node, with the characters and the levels that it takes when written out. */
  private record Measured(YamlNode node, long size, int height) {}

  private final String file;
  private final Parser parser;
  private final Map<String, Measured> anchors = new HashMap<>();
  private int aliases;
  private long size;

  private YamlReader(String file, String text) {
    this.file = file;
    parser = new ParserImpl(new StreamReader(text), new LoaderOptions());
  }

  /** The documents that are not empty. Throws FileProblem. */
  static List<YamlNode> read(String file, String text) {
    if (text.length() > MAX_SIZE) {
      throw new FileProblem(file, "It is longer than " + MAX_SIZE + " characters.");
    }
    int line = 1;
    for (int character : text.codePoints().toArray()) {
      if (!StreamReader.isPrintable(character)) {
        throw new FileProblem(file, line, "YAML allows no control character. Remove it.");
      }
      line += character == '\n' ? 1 : 0;
    }
    try {
      return new YamlReader(file, text).documents();
    } catch (MarkedYAMLException e) {
      throw explain(file, text, e);
    } catch (YAMLException | NumberFormatException e) {
      throw new FileProblem(file, "This is not YAML.");
    }
  }

  /** SnakeYAML's messages quote the file, so only their position is passed on. */
  private static FileProblem explain(String file, String text, MarkedYAMLException e) {
    Mark at = e.getProblemMark();
    Mark from = e.getContextMark();
    String advice = "Check the indentation, and the space after each key's colon. " + QUOTE;
    if (text.lines()
        .skip(Math.max(0, at.getLine() - 1))
        .limit(2)
        .anyMatch(line -> line.contains("\u00A0"))) {
      advice = "This line or the one before has a no-break space. Use plain spaces.";
    } else if (text.stripLeading().startsWith("```")) {
      advice = "Remove the Markdown fence around the text.";
    } else if (String.valueOf(e.getProblem()).contains("(TAB)")) {
      advice = "YAML allows no tab there. Use spaces.";
    } else if (String.valueOf(e.getContext()).contains("double-quoted")) {
      advice = "Inside double quotes, write each backslash twice. Or write the value after >-.";
    }
    String begun =
        from == null || from.getLine() == at.getLine()
            ? ""
            : ", in what begins on line " + (from.getLine() + 1);
    return new FileProblem(
        file,
        at.getLine() + 1,
        "This is not YAML at character %d%s. %s".formatted(at.getColumn() + 1, begun, advice));
  }

  private List<YamlNode> documents() {
    List<YamlNode> documents = new ArrayList<>();
    while (!parser.checkEvent(Event.ID.StreamEnd)) {
      if (parser.getEvent().is(Event.ID.DocumentStart)) {
        anchors.clear();
        YamlNode document = node(nextLine(), 0).node();
        if (!(document instanceof YamlNode.Scalar scalar && scalar.text().isEmpty())) {
          documents.add(document);
        }
      }
    }
    return documents;
  }

  private int nextLine() {
    return parser.peekEvent().getStartMark().getLine() + 1;
  }

  private Measured node(int line, int depth) {
    NodeEvent event = (NodeEvent) parser.getEvent();
    if (event instanceof AliasEvent) {
      return alias(event.getAnchor(), line, depth);
    }
    String tag =
        event instanceof ScalarEvent scalar
            ? scalar.getTag()
            : ((CollectionStartEvent) event).getTag();
    if (tag != null) {
      throw new FileProblem(
          file, line, "YAML takes a leading ! for a tag. Put the whole value in double quotes.");
    }
    long before = size;
    grow(
        line,
        event instanceof ScalarEvent scalar ? Math.max(1, scalar.getValue().length()) : 1,
        depth);
    YamlNode node;
    int height = 0;
    if (event instanceof ScalarEvent scalar) {
      node = new YamlNode.Scalar(line, scalar.getValue(), scalar.isPlain());
    } else if (event.is(Event.ID.SequenceStart)) {
      List<YamlNode> items = new ArrayList<>();
      while (!parser.checkEvent(Event.ID.SequenceEnd)) {
        Measured item = node(nextLine(), depth + 1);
        items.add(item.node());
        height = Math.max(height, item.height() + 1);
      }
      parser.getEvent();
      node = new YamlNode.Sequence(line, items);
    } else {
      Map<String, YamlNode> entries = new LinkedHashMap<>();
      while (!parser.checkEvent(Event.ID.MappingEnd)) {
        height = Math.max(height, addEntry(entries, depth + 1) + 1);
      }
      parser.getEvent();
      node = new YamlNode.Mapping(line, entries);
    }
    Measured measured = new Measured(node, size - before, height);
    if (event.getAnchor() != null) {
      anchors.put(event.getAnchor(), measured);
    }
    return measured;
  }

  /** Returns the height of the entry's value. */
  private int addEntry(Map<String, YamlNode> entries, int depth) {
    int line = nextLine();
    if (!(node(line, depth).node() instanceof YamlNode.Scalar key)) {
      throw new FileProblem(file, line, "A key must be text. " + QUOTE);
    }
    if (key.plain() && key.text().equals("<<")) {
      throw new FileProblem(file, line, "Firn does not merge keys. Write each of them out.");
    }
    Measured value = node(line, depth);
    YamlNode earlier = entries.put(key.text(), value.node());
    if (earlier != null) {
      throw new FileProblem(
          file,
          line,
          "This key is on line %d too. Remove one, or put a line of --- between two rules."
              .formatted(earlier.line()));
    }
    return value.height();
  }

  private Measured alias(String name, int line, int depth) {
    Measured target = anchors.get(name);
    if (target == null) {
      throw new FileProblem(file, line, "This alias has no complete anchor before it. " + QUOTE);
    }
    if (++aliases > MAX_ALIASES) {
      throw new FileProblem(file, line, "A file may have " + MAX_ALIASES + " aliases.");
    }
    grow(line, target.size(), depth + target.height());
    return target;
  }

  private void grow(int line, long characters, int depth) {
    size += characters;
    if (size > MAX_SIZE) {
      throw new FileProblem(
          file, line, "With its aliases written out, it is over " + MAX_SIZE + " characters.");
    }
    if (depth > MAX_DEPTH) {
      throw new FileProblem(file, line, "It is nested more than " + MAX_DEPTH + " levels deep.");
    }
  }
}
