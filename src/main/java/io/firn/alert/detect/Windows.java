package io.firn.alert.detect;

import static java.util.Objects.requireNonNullElse;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.Source;
import io.firn.alert.rule.RuleVersion;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** The state of all the rules that keep any, on one partition of the journal. */
final class Windows {
  private static final int SAMPLE_SIZE = 1000;

  private final RuleState.Listener listener;
  private final Map<String, RuleState> rules = new LinkedHashMap<>();

  /** Alerts from the journal, by state id, whose rule the replay has yet to meet. */
  private final Map<String, List<Consumer<RuleState>>> unclaimedAlerts = new HashMap<>();

  Windows(RuleState.Listener listener) {
    this.listener = listener;
  }

  RuleState of(RuleVersion version) {
    String stateId = version.definition().stateId();
    RuleState state = rules.get(stateId);
    if (state == null) {
      RuleState created = new RuleState(version, listener);
      rules.put(stateId, created);
      requireNonNullElse(unclaimedAlerts.remove(stateId), List.<Consumer<RuleState>>of())
          .forEach(alert -> alert.accept(created));
      return created;
    }
    return state;
  }

  void addAlert(String stateId, String group, Moment alert) {
    RuleState state = rules.get(stateId);
    if (state != null) {
      state.addAlert(group, alert);
    } else {
      unclaimedAlerts
          .computeIfAbsent(stateId, unused -> new ArrayList<>())
          .add(later -> later.addAlert(group, alert));
    }
  }

  void dropUnclaimedAlerts() {
    unclaimedAlerts.clear();
  }

  void judge(long horizon) {
    rules.values().forEach(state -> state.judge(horizon));
  }

  void expire(long horizon) {
    rules.values().forEach(state -> state.expire(horizon));
    rules.values().removeIf(RuleState::isEmpty);
  }

  /**
   * Forgets about a quarter of everything: what event time leaves behind first.
   *
   * @return how many matches were forgotten
   */
  long forgetOldest(long readUpTo) {
    judge(Long.MIN_VALUE);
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
