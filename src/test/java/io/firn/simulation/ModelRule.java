package io.firn.simulation;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * A rule twice over: as settings for the plugin, and as plain Java for the oracle.
 *
 * @param ignoredKind the rule matches the events of every other kind
 */
record ModelRule(
    String name,
    Condition condition,
    String ignoredKind,
    int threshold,
    long window,
    long quiet,
    List<String> destinations) {

  static final long LATENESS = 10_000;

  enum Condition {
    /** No window, so every match qualifies. */
    NONE(null, null, null, false),
    COUNT("window.count >= %d", null, "count", false),
    DISTINCT("window.distinct >= %d", "value.user", "distinct", false),
    MAX("window.max >= %d + 5", "value.amount", "max", false),
    MIN("window.min <= 4 - %d", "value.amount", "min", false),
    COUNT_AND_RECORD(
        "window.count >= %d && value.amount > 0 && value.note != ''", null, "count", false),
    SUM("window.sum > 3 * %d", "value.amount", "sum", true),
    EXACT_COUNT("window.count == %d", null, "count", true),
    BELOW_MAX("window.max < value.amount + %d", "value.amount", "max", true),
    /** As many matches as the threshold, and then one with an amount of 5 or more. */
    SEQUENCE(null, null, null, false),
    FIRST_SEEN(null, null, null, true);

    private final String having;
    private final String measure;

    /** Its name in the message and in DETAILS, or null if alerts show none. */
    final String figure;

    /** Whether a further record could make it false. */
    final boolean waits;

    Condition(String having, String measure, String figure, boolean waits) {
      this.having = having;
      this.measure = measure;
      this.figure = figure;
      this.waits = waits;
    }
  }

  boolean hasGroups() {
    return condition != Condition.NONE || quiet > 0;
  }

  boolean matches(Event event) {
    return !event.kind().equals(ignoredKind);
  }

  /** The figure that the condition is about, for a window whose last event is being judged. */
  long figure(List<Event> events) {
    LongStream amounts = events.stream().mapToLong(Event::amount);
    return switch (condition) {
      case NONE, COUNT, COUNT_AND_RECORD, EXACT_COUNT, SEQUENCE -> events.size();
      case FIRST_SEEN ->
          events.stream()
              .map(Event::user)
              .filter(events.get(events.size() - 1).user()::equals)
              .count();
      case DISTINCT -> events.stream().map(Event::user).distinct().count();
      case MAX, BELOW_MAX -> amounts.max().orElseThrow();
      case MIN -> amounts.min().orElseThrow();
      case SUM -> amounts.sum();
    };
  }

  boolean holds(Event event, long figure) {
    return switch (condition) {
      case NONE -> true;
      case COUNT, DISTINCT -> figure >= threshold;
      case MAX -> figure >= threshold + 5;
      case MIN -> figure <= 4 - threshold;
      case COUNT_AND_RECORD -> figure >= threshold && event.amount() > 0;
      case SUM -> figure > 3L * threshold;
      case SEQUENCE -> figure > threshold && event.amount() >= 5;
      case FIRST_SEEN -> figure == 1;
      case EXACT_COUNT -> figure == threshold;
      case BELOW_MAX -> figure < event.amount() + threshold;
    };
  }

  String message(Event event, long figure) {
    return event.id() + (condition.figure == null ? "" : " at " + figure);
  }

  /** The settings below {@code rules.NAME.}. */
  Map<String, String> settings() {
    Map<String, String> settings = new HashMap<>();
    settings.put("when", "value.kind != '" + ignoredKind + "'");
    settings.put("time", "value.at");
    settings.put("message", "{{ value.id }}");
    settings.put("notify", destinations.isEmpty() ? "none" : String.join(",", destinations));
    if (hasGroups()) {
      settings.put("group.by", "value.group");
      settings.put("quiet", quiet == 0 ? "0" : quiet + "ms");
      settings.put("lateness", LATENESS + "ms");
    }
    if (condition != Condition.NONE) {
      settings.put("window", window + "ms");
    }
    if (condition == Condition.SEQUENCE) {
      String when = settings.remove("when");
      settings.put("steps.1.when", when);
      settings.put("steps.1.times", Integer.toString(threshold));
      settings.put("steps.2.when", when + " && value.amount >= 5");
    } else if (condition == Condition.FIRST_SEEN) {
      settings.put("first.seen", "value.user");
    } else if (condition != Condition.NONE) {
      settings.put("having", condition.having.formatted(threshold));
      settings.put("message", "{{ value.id }} at {{ window." + condition.figure + " }}");
    }
    if (condition.measure != null) {
      settings.put("measure", condition.measure);
    }
    return settings;
  }

  /** Whether the two differ only in ways that keep windows and quiet periods. */
  boolean continues(ModelRule earlier) {
    return name.equals(earlier.name) && ignoredKind.equals(earlier.ignoredKind);
  }

  ModelRule renamed(String to) {
    return new ModelRule(to, condition, ignoredKind, threshold, window, quiet, destinations);
  }

  ModelRule ignoring(String kind) {
    return new ModelRule(name, condition, kind, threshold, window, quiet, destinations);
  }

  ModelRule tuned(int newThreshold, long newQuiet) {
    return new ModelRule(
        name, condition, ignoredKind, newThreshold, window, newQuiet, destinations);
  }
}
