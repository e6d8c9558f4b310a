package io.firn.simulation;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;

/**
 * What the promises allow, worked out from scratch: it sorts every event, and recomputes each
 * window by looking at all of them. It uses nothing of the plugin.
 */
final class Oracle {
  /** By how much two workers' clocks may differ. */
  private static final long SKEW = 1000;

  /** A rule's wait, and time for the ticks after it. */
  private static final long NOTICING = 10_000;

  /** Whether an event qualifies. When a task read it is known only within bounds. */
  private enum Verdict {
    NO,
    PERHAPS,
    YES
  }

  /**
   * A row of the alerts table. The figure is null for a rule that shows none, and the message if
   * retention removed the record.
   */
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

    /** For each event, a time by which the rule had read it. */
    final Map<Event, Long> readBy = new HashMap<>();

    /** The events that came while only some workers had the rule. */
    final Set<Event> uncertain = new HashSet<>();

    /** The last check at which every worker had the rule, and the time from which none had it. */
    long runningAt;

    long endedAt = Long.MAX_VALUE;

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

  /** The rules that the reload under way adds, and those that it ends. */
  private final List<History> starting = new ArrayList<>();

  private final List<History> ending = new ArrayList<>();
  private final LongSupplier clock;
  private int judged;

  Oracle(LongSupplier clock) {
    this.clock = clock;
  }

  void add(Event event) {
    events.add(event);
    starting.forEach(history -> history.uncertain.add(event));
    ending.forEach(history -> history.uncertain.add(event));
  }

  /** Every event so far has been judged, and every later one has a later time in its group. */
  void allJudged() {
    judged = events.size();
    replaced.forEach(version -> version.to = judged);
    replaced.clear();
  }

  /**
   * Changes the rules, until {@link #configured} on only some of the workers. An event that was in
   * flight during an edit may meet the old threshold or the new one. Any other kind of edit needs
   * every earlier event to have been matched.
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
        starting.add(history);
      } else {
        earlier.remove(rule.name());
        if (!rule.equals(history.latest().rule)) {
          replaced.add(history.latest());
          history.versions.add(new Version(rule, Math.max(judged, history.versions.get(0).from)));
        }
      }
      current.put(rule.name(), history);
    }
    ending.addAll(earlier.values());
  }

  /** Every worker has the rules now, and has matched the events that came meanwhile. */
  void configured() {
    for (History ended : ending) {
      replaced.removeAll(ended.versions);
      ended.versions.forEach(version -> version.to = Math.min(version.to, events.size()));
      ended.endedAt = clock.getAsLong();
    }
    starting.clear();
    ending.clear();
    if (judged == events.size()) {
      allJudged();
    }
  }

  /** The rules that must have seen this event, unless an edit has changed only their tuning. */
  List<ModelRule> rulesMatching(Event event) {
    return histories.stream()
        .filter(h -> !h.uncertain.contains(event))
        .flatMap(h -> h.judging(event).stream().limit(1))
        .toList();
  }

  /** Throws an AssertionError unless these rows keep the promises. */
  void check(List<Row> rows) {
    List<Row> unexplained = new ArrayList<>(rows);
    for (History history : histories) {
      if (current.containsValue(history)) {
        history.runningAt = clock.getAsLong();
      }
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
        arrived.forEach(event -> history.readBy.putIfAbsent(event, clock.getAsLong()));
        if (arrived.stream().noneMatch(history.uncertain::contains)) {
          checkGroup(history, arrived, own);
        }
      }
    }
    require(
        unexplained.isEmpty(), "Alerts for records that their rule does not match", unexplained);
  }

  private void checkGroup(History history, List<Event> arrived, List<Row> rows) {
    List<Event> sorted = arrived.stream().sorted(Event.SORTED).toList();
    Event first = arrived.get(0);
    boolean inOrder =
        sorted.equals(arrived)
            && !history.latest().rule.condition().isTimed()
            && arrived.stream()
                .allMatch(
                    e -> e.topic().equals(first.topic()) && e.partition() == first.partition());
    for (int i = 0; i < sorted.size(); i++) {
      Event event = sorted.get(i);
      List<ModelRule> rules = history.judging(event);
      long figure = rules.get(0).figure(sorted.subList(0, i + 1));
      List<Verdict> verdicts = new ArrayList<>();
      for (ModelRule rule : rules) {
        verdicts.add(rule.holds(event, figure) ? verdict(history, rule, sorted, i) : Verdict.NO);
      }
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
        require(covered || !verdicts.stream().allMatch(Verdict.YES::equals), "Missed", facts);
        continue;
      }
      require(!verdicts.stream().allMatch(Verdict.NO::equals), "False alarm", facts);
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

  /** For an event whose windows meet the rule: what the rest of its group and the time say. */
  private Verdict verdict(History history, ModelRule rule, List<Event> sorted, int index) {
    Event event = sorted.get(index);
    List<Event> later = sorted.subList(index + 1, sorted.size());
    if (rule.condition() == ModelRule.Condition.ABSENT) {
      List<Event> soon =
          later.stream().filter(e -> e.time() < event.time() + rule.window()).toList();
      if (soon.isEmpty()) {
        return later.isEmpty() ? hasPassed(rule.window(), history, event) : Verdict.YES;
      }
      // No gap in event time, but still a silence if each of them reached Kafka that much later.
      long silentUntil = event.producedAt() + rule.window() - SKEW;
      return soon.stream().allMatch(e -> e.producedAt() >= silentUntil)
          ? Verdict.PERHAPS
          : Verdict.NO;
    }
    if (rule.condition() == ModelRule.Condition.ABSENT_STEP) {
      long deadline = sorted.get(index - rule.threshold()).time() + rule.window();
      return later.stream().anyMatch(e -> e.amount() == 0 && e.time() < deadline)
          ? Verdict.NO
          : hasPassed(deadline - event.time(), history, event);
    }
    return event.time() >= sorted.get(0).time() + rule.learn() ? Verdict.YES : Verdict.NO;
  }

  /** Whether the rule has run for that long since it read the event. */
  private Verdict hasPassed(long millis, History history, Event event) {
    if (history.readBy.get(event) + millis + NOTICING <= history.runningAt) {
      return Verdict.YES;
    }
    long lastRunning = Math.min(clock.getAsLong(), history.endedAt);
    return event.producedAt() + millis - SKEW <= lastRunning ? Verdict.PERHAPS : Verdict.NO;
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
    require(
        row.message() == null || row.message().equals(rule.message(row.event(), seen)),
        "Wrong message",
        facts);
  }

  private static void require(boolean kept, String otherwise, Object facts) {
    if (!kept) {
      throw new AssertionError(otherwise + ": " + facts);
    }
  }
}
