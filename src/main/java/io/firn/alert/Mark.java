package io.firn.alert;

import io.firn.common.Failure;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;

/**
 * Where alerting resumes on a partition. Its text is stored in offset tokens, so every later
 * release must read it; docs/alerts.md has the format. Each part stays true by itself for ever,
 * which is why the best parts of several marks can be combined.
 *
 * @param written every alert below this offset is in the table
 * @param notified no notification is owed below this offset, but for the exceptions
 * @param behind the exceptions, by the tag of a destination and a rule
 * @param checkpoints by the tag of a rule
 */
record Mark(
    long written, long notified, Map<String, Long> behind, Map<String, Checkpoint> checkpoints) {
  private static final int RADIX = 36;

  long notified(String tag) {
    return behind.getOrDefault(tag, notified);
  }

  String text() {
    StringBuilder text = new StringBuilder("r").append(written);
    if (notified != written) {
      append(text, "n", notified - written);
    }
    new TreeMap<>(behind).forEach((tag, offset) -> append(text, "d" + tag, notified - offset));
    new TreeMap<>(checkpoints)
        .forEach(
            (tag, c) ->
                append(
                    text,
                    "w" + tag,
                    written - c.at(),
                    c.at() - c.judgeFrom(),
                    c.judgeFrom() - c.fillFrom(),
                    c.fillFrom() - c.clock().offset(),
                    c.clock().time(),
                    c.clock().ahead()));
    return text.toString();
  }

  private static void append(StringBuilder text, String name, long... numbers) {
    text.append(':').append(name);
    for (long number : numbers) {
      text.append('.').append(Long.toString(number, RADIX));
    }
  }

  static Mark parse(String text) {
    try {
      return read(text.split(":", -1));
    } catch (NumberFormatException | IndexOutOfBoundsException e) {
      throw new Failure(
          Failure.Kind.FATAL,
          "An offset token ends in '"
              + text
              + "', which is not an alert mark of Firn's. Stop the connector and set its offsets through Connect's REST API, which replaces the token.",
          e);
    }
  }

  private static Mark read(String[] parts) {
    long written = Long.parseLong(parts[0].startsWith("r") ? parts[0].substring(1) : "");
    long notified = written;
    Map<String, Long> behind = new TreeMap<>();
    Map<String, Checkpoint> checkpoints = new TreeMap<>();
    for (String part : Arrays.asList(parts).subList(1, parts.length)) {
      String[] fields = part.split("\\.", -1);
      String tag = fields[0].substring(1);
      switch (part.charAt(0)) {
        case 'n' -> notified = written + number(fields[1]);
        case 'd' -> behind.put(tag, notified - number(fields[1]));
        case 'w' -> {
          long at = written - number(fields[1]);
          long judgeFrom = at - number(fields[2]);
          long fillFrom = judgeFrom - number(fields[3]);
          var clock =
              new EventClock.Anchor(
                  fillFrom - number(fields[4]), number(fields[5]), number(fields[6]));
          checkpoints.put(tag, new Checkpoint(clock, fillFrom, judgeFrom, at));
        }
        // A later release may add parts, and fields at the end of a part.
        default -> {}
      }
    }
    return new Mark(written, notified, behind, checkpoints);
  }

  private static long number(String text) {
    return Long.parseLong(text, RADIX);
  }
}
