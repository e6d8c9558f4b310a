package io.firn.alert;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** One pass of all the rules along one partition. It turns records into alerts, and does no I/O. */
final class Reading {
  /**
   * What another reading needs to raise the same alerts from this offset on.
   *
   * @param checkpoints by rule name, for the rules that have a memory
   */
  record Place(long offset, Map<String, Checkpoint> checkpoints) {}

  private final List<Rule> rules;
  private final Place start;

  /** By the index of the rule; null for one that needs none. */
  private final List<@Nullable Memory> memories = new ArrayList<>();

  private long position;

  Reading(List<Rule> rules, Limits limits, Place start) {
    this.rules = rules;
    this.start = start;
    position = start.offset();
    for (Rule rule : rules) {
      Checkpoint checkpoint = start.checkpoints().get(rule.name());
      memories.add(checkpoint == null ? null : new Memory(rule, limits, checkpoint));
      position = checkpoint == null ? position : Math.min(position, checkpoint.clock().offset());
    }
  }

  long position() {
    return position;
  }

  long bytes() {
    long bytes = 0;
    for (Memory memory : memories) {
      bytes += memory == null ? 0 : memory.bytes();
    }
    return bytes;
  }

  /** Where it has got to. While it is still rebuilding, that is where it started. */
  Place place() {
    Map<String, Checkpoint> checkpoints = new HashMap<>();
    for (int i = 0; i < rules.size(); i++) {
      Memory memory = memories.get(i);
      if (memory != null) {
        checkpoints.put(rules.get(i).name(), memory.checkpoint(position));
      }
    }
    return new Place(Math.max(position, start.offset()), checkpoints);
  }

  List<Raised> accept(SinkRecord record, List<Match> matches, Watcher watcher) {
    long offset = record.originalKafkaOffset();
    position = offset + 1;
    if (matches.isEmpty() && start.checkpoints().isEmpty()) {
      return List.of();
    }
    List<Raised> raised = new ArrayList<>();
    Rule timed = null;
    Instant time = null;
    for (int i = 0; i < rules.size(); i++) {
      Rule rule = rules.get(i);
      Memory memory = memories.get(i);
      boolean matched = matched(rule, matches, watcher);
      if (!matched && memory == null) {
        continue;
      }
      // Rules mostly share one time expression, and parsing a time is the dearest step here.
      if (timed == null || !rule.hasTimeOf(timed) || (matched && time == null)) {
        time = time(rule, record, matched ? watcher : Watcher.NONE);
        timed = rule;
      }
      Raised alert =
          memory == null
              ? new Raised(rule, time, Map.of(), List.of(offset))
              : remember(memory, rule, record, time, matched, watcher);
      if (alert != null && offset >= start.offset()) {
        raised.add(alert);
      }
    }
    return raised;
  }

  private static @Nullable Raised remember(
      Memory memory,
      Rule rule,
      SinkRecord record,
      @Nullable Instant time,
      boolean matched,
      Watcher watcher) {
    if (matched && time != null) {
      watcher.timed(rule, time);
    } else if (matched && rule.time() == null && record.timestamp() == null) {
      watcher.failed(rule, "the record has no timestamp, and was not counted. Set the rule's time");
    }
    try {
      return memory.accept(record, record.originalKafkaOffset(), time, matched, watcher);
    } catch (RuleError e) {
      watcher.failed(rule, e.getMessage());
      return null;
    }
  }

  private static boolean matched(Rule rule, List<Match> matches, Watcher watcher) {
    for (Match match : matches) {
      if (match.rule().equals(rule.name())) {
        if (match.error() == null) {
          watcher.matched(rule);
          return true;
        }
        watcher.failed(rule, match.error());
      }
    }
    return false;
  }

  private static @Nullable Instant time(Rule rule, SinkRecord record, Watcher watcher) {
    try {
      return rule.timeOf(record);
    } catch (RuleError e) {
      watcher.failed(rule, e.getMessage());
      return null;
    }
  }
}
