package io.firn.simulation;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.LongStream;

/**
 * What the promises allow, worked out from scratch: it sorts every event, and recomputes each
 * window by looking at all of them. It uses nothing of the plugin.
 */
final class Oracle {
  /** A row of the alerts table. The figure is null for a rule that shows none. */
  record Row(String rule, Event event, Long figure, String message) {}

  /** A rule's settings, and the numbers of the events that may have been judged by them. */
  private static final class Version {
    final ModelRule rule;
    final int from;
    int to = Integer.MAX_VALUE;

    Version(ModelRule rule, int from) {
      this.rule = rule;
      this.from = from;
    }
  }

  /** A rule for as long as it keeps its windows and quiet periods. */
  private static final class History {
    final List<Version> versions = new ArrayList<>();

    Version latest() {
      return versions.get(versions.size() - 1);
    }

    List<ModelRule> judging(Event event) {
      return versions.stream()
          .filter(v -> v.from <= event.number() && event.number() < v.to && v.rule.matches(event))
          .map(v -> v.rule)
          .toList();
    }

    LongStream quiets(Event one, Event other) {
      return List.of(one, other).stream()
          .flatMap(event -> judging(event).stream())
          .mapToLong(ModelRule::quiet);
    }
  }

  private final List<Event> events = new ArrayList<>();
  private final List<History> histories = new ArrayList<>();
  private final Map<String, History> current = new LinkedHashMap<>();
  private final List<Version> replaced = new ArrayList<>();
  private int judged;

  void add(Event event) {
    events.add(event);
  }

  /** Every event so far has been judged, and every later one has a later time in its group. */
  void allJudged() {
    judged = events.size();
    replaced.forEach(version -> version.to = judged);
    replaced.clear();
  }

  /**
   * An event that was in flight during an edit may meet the old threshold or the new one. Any other
   * kind of edit needs every earlier event to have been matched.
   *
   * @param reset whether the offsets go back to the start, so that a new rule judges the history
   */
  void configure(List<ModelRule> rules, boolean reset) {
    Map<String, History> earlier = new HashMap<>(current);
    current.clear();
    for (ModelRule rule : rules) {
      History history = earlier.get(rule.name());
      if (history == null || !rule.continues(history.latest().rule)) {
        history = new History();
        history.versions.add(new Version(rule, reset ? 0 : events.size()));
        histories.add(history);
      } else {
        earlier.remove(rule.name());
        if (!rule.equals(history.latest().rule)) {
          replaced.add(history.latest());
          history.versions.add(new Version(rule, Math.max(judged, history.versions.get(0).from)));
        }
      }
      current.put(rule.name(), history);
    }
    for (History ended : earlier.values()) {
      replaced.removeAll(ended.versions);
      ended.versions.forEach(version -> version.to = Math.min(version.to, events.size()));
    }
    if (judged == events.size()) {
      allJudged();
    }
  }

  /** The rules that must have seen this event, unless an edit has changed only their tuning. */
  List<ModelRule> rulesMatching(Event event) {
    return histories.stream().flatMap(h -> h.judging(event).stream().limit(1)).toList();
  }

  /** Throws an AssertionError unless these rows keep the promises. */
  void check(List<Row> rows) {
    List<Row> unexplained = new ArrayList<>(rows);
    for (History history : histories) {
      Map<String, List<Event>> groups = new TreeMap<>();
      events.stream()
          .filter(event -> !history.judging(event).isEmpty())
          .forEach(e -> groups.computeIfAbsent(e.group(), g -> new ArrayList<>()).add(e));
      for (List<Event> arrived : groups.values()) {
        List<Row> own =
            rows.stream()
                .filter(row -> row.rule().equals(history.latest().rule.name()))
                .filter(row -> arrived.contains(row.event()))
                .toList();
        unexplained.removeAll(own);
        checkGroup(history, arrived, own);
      }
    }
    require(
        unexplained.isEmpty(), "Alerts for records that their rule does not match", unexplained);
  }

  private static void checkGroup(History history, List<Event> arrived, List<Row> rows) {
    List<Event> sorted = arrived.stream().sorted(Event.SORTED).toList();
    Event first = arrived.get(0);
    boolean inOrder =
        sorted.equals(arrived)
            && arrived.stream()
                .allMatch(
                    e -> e.topic().equals(first.topic()) && e.partition() == first.partition());
    for (int i = 0; i < sorted.size(); i++) {
      Event event = sorted.get(i);
      List<ModelRule> rules = history.judging(event);
      ModelRule rule = rules.get(0);
      long figure =
          rule.figure(
              sorted.subList(0, i + 1).stream()
                  .filter(other -> other.time() > event.time() - rule.window())
                  .toList());
      List<Row> raised = rows.stream().filter(row -> row.event().equals(event)).toList();
      List<Object> facts = List.of(event, "figure " + figure, rules);
      require(raised.size() <= 1, "Two rows for one moment", facts);
      if (raised.isEmpty()) {
        boolean covered =
            rows.stream()
                .map(Row::event)
                // In order, an alert is the first moment that may be one, so it covers none before.
                .filter(alert -> !inOrder || alert.number() < event.number())
                .anyMatch(
                    alert ->
                        Math.abs(alert.time() - event.time())
                            < history.quiets(alert, event).max().orElseThrow());
        require(covered || !rules.stream().allMatch(r -> r.holds(event, figure)), "Missed", facts);
        continue;
      }
      require(rules.stream().anyMatch(r -> r.holds(event, figure)), "False alarm", facts);
      for (Row other : rows) {
        require(
            other.event().equals(event)
                || Math.abs(other.event().time() - event.time())
                    >= history.quiets(other.event(), event).min().orElseThrow(),
            "Within the quiet period",
            List.of(other, facts));
      }
      checkFigure(raised.get(0), rules, figure, inOrder);
    }
  }

  /** An alert that fires at once may have seen only a part of its window, but enough of it. */
  private static void checkFigure(Row row, List<ModelRule> rules, long whole, boolean inOrder) {
    ModelRule rule = rules.get(0);
    List<Object> facts = List.of(row, "figure " + whole, rules);
    long seen = row.figure() == null ? whole : row.figure();
    require(
        (row.figure() == null) == (rule.condition().figure == null)
            && rules.stream().anyMatch(r -> r.holds(row.event(), seen))
            && (rule.condition() == ModelRule.Condition.MIN ? seen >= whole : seen <= whole)
            && (seen == whole || !(inOrder || rule.condition().waits)),
        "Wrong figure",
        facts);
    require(row.message().equals(rule.message(row.event(), seen)), "Wrong message", facts);
  }

  private static void require(boolean kept, String otherwise, Object facts) {
    if (!kept) {
      throw new AssertionError(otherwise + ": " + facts);
    }
  }
}
