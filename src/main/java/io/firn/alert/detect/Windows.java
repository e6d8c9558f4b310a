package io.firn.alert.detect;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.RuleMatch;
import io.firn.alert.journal.Source;
import io.firn.alert.journal.SymbolTable;
import io.firn.alert.rule.RuleVersion;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.LongStream;

/** The state of all the rules that keep any, on one partition of the journal. */
final class Windows {
  private static final int SAMPLE_SIZE = 1000;

  private final RuleJudge.Listener listener;
  private final Predicate<String> running;
  private final Map<String, RuleState> rules = new LinkedHashMap<>();

  /**
   * Alerts from the journal that no match has come near yet, by state id and group. A replay knows
   * them all from its start. Among the windows they would take memory that the first run had for
   * matches, and might be forgotten before the replay reached them.
   */
  private final Map<List<String>, Queue<Moment>> replayedAlerts = new HashMap<>();

  /** The predicate says whether every task still runs the rule with that state id. */
  Windows(RuleJudge.Listener listener, Predicate<String> running) {
    this.running = running;
    this.listener = listener;
  }

  void add(RuleVersion version, Moment moment, long journalOffset, RuleMatch match) {
    String stateId = version.definition().stateId();
    RuleState state = rules.computeIfAbsent(stateId, unused -> new RuleState(version, listener));
    state.add(version, moment, journalOffset, match);
    Queue<Moment> alerts =
        replayedAlerts.isEmpty() ? null : replayedAlerts.get(List.of(stateId, match.group()));
    long upTo = moment.time + Moment.micros(version.quiet());
    while (alerts != null && !alerts.isEmpty() && alerts.element().time <= upTo) {
      state.addAlert(match.group(), alerts.remove());
    }
  }

  void addAlert(String stateId, String group, Moment alert) {
    RuleState state = rules.get(stateId);
    if (state != null && state.hasMatchNear(group, alert)) {
      state.addAlert(group, alert);
    } else {
      replayedAlerts
          .computeIfAbsent(List.of(stateId, group), unused -> new PriorityQueue<>(1, Moment.ORDER))
          .add(alert);
    }
  }

  /** At the end of a replay, when the matches of those that are left may still be deferred. */
  void addAllReplayedAlerts() {
    replayedAlerts.forEach(
        (key, alerts) -> {
          RuleState state = rules.get(key.get(0));
          if (state != null) {
            alerts.forEach(alert -> state.addAlert(key.get(1), alert));
          }
        });
    replayedAlerts.clear();
  }

  void judge(long horizon) {
    rules.forEach((id, state) -> state.judge(horizon, () -> running.test(id)));
  }

  /**
   * A task has read records up to this time with only the rules that have these state ids. To any
   * other rule, should it come back, those records would look like a silence.
   */
  void readOnlyBy(Set<String> stateIds, long time, LongSupplier horizon) {
    rules.forEach(
        (id, state) -> {
          if (state.alertsOnSilence() && !stateIds.contains(id)) {
            // A replay may not yet have judged the silences that were complete before.
            state.judge(horizon.getAsLong(), () -> running.test(id));
            state.dropMatchesUpTo(time);
          }
        });
  }

  void judgeAll(long horizon) {
    rules.values().forEach(state -> state.judgeAll(horizon));
  }

  /** Frees what it can with no loss. */
  void thin() {
    judge(Long.MIN_VALUE);
    rules.values().forEach(RuleState::thin);
  }

  void expire(long horizon) {
    rules.forEach((id, state) -> state.expire(horizon, () -> running.test(id)));
    rules.values().removeIf(RuleState::isEmpty);
  }

  /**
   * Forgets about a quarter of everything: what event time leaves behind first. Call it after
   * {@link #thin}.
   *
   * @return how many matches were forgotten
   */
  long forgetOldest(long readUpTo) {
    long every = Math.max(1, items() / SAMPLE_SIZE);
    AtomicLong seen = new AtomicLong();
    LongStream.Builder sample = LongStream.builder();
    for (RuleState state : rules.values()) {
      state.forEachEnd(
          end -> {
            if (seen.getAndIncrement() % every == 0) {
              sample.add(end);
            }
          });
    }
    long[] ends = sample.build().sorted().toArray();
    long cutoff = ends.length == 0 ? Long.MIN_VALUE : ends[ends.length / 4];
    long forgotten = 0;
    for (RuleState state : rules.values()) {
      forgotten += state.forget(cutoff, readUpTo);
    }
    return forgotten;
  }

  long items() {
    return rules.values().stream().mapToLong(RuleState::items).sum();
  }

  long bytes() {
    return rules.values().stream().mapToLong(RuleState::bytes).sum();
  }

  boolean uses(RuleVersion version) {
    return rules.containsKey(version.definition().stateId());
  }

  void save(Encoder out, SymbolTable<RuleVersion> versions, SymbolTable<Source> sources) {
    out.list(rules.values(), state -> state.save(out, versions, sources));
  }

  void restore(Decoder in, SymbolTable<RuleVersion> versions, SymbolTable<Source> sources) {
    in.repeat(
        () -> {
          RuleState state = RuleState.restore(in, versions, sources, listener);
          rules.put(state.stateId(), state);
        });
  }
}
