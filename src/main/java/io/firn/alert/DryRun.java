package io.firn.alert;

import io.firn.common.Spelling;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.connect.sink.SinkRecord;

/** The task's own rule code over one partition's records, with nothing written, asked or sent. */
public final class DryRun {
  /**
   * What became of one rule.
   *
   * @param notes what its author should know, in sentences
   */
  public record Outcome(String rule, long matches, long alerts, long errors, List<String> notes) {}

  private static final int MAX_NAMES = 1000;

  private static final class Score {
    final List<FieldPath> unseen;
    long matches;
    long alerts;
    long errors;
    long late;
    long forgotten;
    String firstError = "";

    Score(Rule rule) {
      unseen = new ArrayList<>(rule.paths());
      unseen.removeIf(path -> path.root().equals(FieldPath.WINDOW));
    }
  }

  private final String connector;
  private final List<Rule> rules;
  private final Reading reading;
  private final Map<String, Score> scores = new LinkedHashMap<>();
  private final Set<String> quietIds = new HashSet<>();
  private final Set<String> fieldsSeen = new TreeSet<>();

  /** Throws ConfigException if a rule is wrong. */
  public DryRun(AlertSettings settings, String connector) {
    this.connector = connector;
    this.rules = settings.rules();
    Map<String, Checkpoint> empty = new HashMap<>();
    for (Rule rule : rules) {
      scores.put(rule.name(), new Score(rule));
      if (rule.stateful()) {
        empty.put(rule.name(), Checkpoint.emptyAt(0));
      }
    }
    reading = new Reading(rules, settings.limits(), new Reading.Place(0, empty));
  }

  /**
   * The rows that a record which has been through the transforms would add to the alerts table.
   *
   * @param place names the record in a note
   */
  public List<Alert> accept(SinkRecord record, String place) {
    Watcher watcher = new Scorer(place);
    List<Alert> alerts = new ArrayList<>();
    for (Raised raised : reading.accept(record, Match.takeFrom(record), watcher)) {
      Alert alert = raised.alert(connector, 0, record, System.currentTimeMillis(), watcher);
      if (raised.rule().quiet() == 0 || quietIds.add(alert.id())) {
        score(raised.rule()).alerts++;
        alerts.add(alert);
      }
    }
    scores.values().forEach(s -> s.unseen.removeIf(path -> path.read(record, Map.of()) != null));
    if (record.value() instanceof Map<?, ?> value && fieldsSeen.size() < MAX_NAMES) {
      value.keySet().forEach(name -> fieldsSeen.add("value." + name));
    }
    return alerts;
  }

  /** The alert as a webhook would get it. */
  public static String json(Alert alert) {
    return Payloads.whole(alert).toString();
  }

  public List<Outcome> outcomes() {
    List<Outcome> outcomes = new ArrayList<>();
    for (Rule rule : rules) {
      Score score = score(rule);
      outcomes.add(
          new Outcome(rule.name(), score.matches, score.alerts, score.errors, notes(rule, score)));
    }
    return outcomes;
  }

  private List<String> notes(Rule rule, Score score) {
    List<String> notes = new ArrayList<>();
    for (FieldPath path : score.unseen) {
      String name = path.toString();
      boolean misspelled = path.root().equals("value") && path.steps().size() == 1;
      notes.add(
          (misspelled && !fieldsSeen.isEmpty() && !fieldsSeen.contains(name))
              ? "No record had %s. The nearest is %s."
                  .formatted(name, Spelling.nearest(name, fieldsSeen))
              : "No record had " + name + ".");
    }
    if (score.errors > 0) {
      notes.add("The first error was in " + score.firstError);
    }
    if (score.late > 0) {
      notes.add("Too late to raise an alert (see lateness): " + score.late + ".");
    }
    if (score.forgotten > 0) {
      notes.add("Forgotten early (see firn.alerts.window.max.*): " + score.forgotten + ".");
    }
    if (rule.stateful() && rule.time() == null) {
      notes.add("It has no time setting, so every line counted as arriving at the same moment.");
    }
    if (rule.context() != null) {
      notes.add("Its context.sql was not run.");
    }
    return notes;
  }

  private Score score(Rule rule) {
    return scores.computeIfAbsent(rule.name(), name -> new Score(rule));
  }

  private final class Scorer implements Watcher {
    private final String place;

    Scorer(String place) {
      this.place = place;
    }

    @Override
    public void matched(Rule rule) {
      score(rule).matches++;
    }

    @Override
    public void failed(Rule rule, String error) {
      if (score(rule).errors++ == 0) {
        score(rule).firstError = place + ": " + error;
      }
    }

    @Override
    public void late(Rule rule) {
      score(rule).late++;
    }

    @Override
    public void forgot(Rule rule) {
      score(rule).forgotten++;
    }
  }
}
