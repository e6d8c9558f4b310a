package io.firn.alert;

import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * One rule's windows and quiet buckets on one partition.
 *
 * <p>Records are forgotten strictly in the order of their offsets, whatever the reason. So what is
 * remembered is always every match from some offset on, and that offset is enough to rebuild it.
 * Nothing here depends on the wall clock.
 */
final class Memory {
  private static final long FAR_FUTURE_MILLIS = 3_600_000;

  private record Entry(
      long offset, long time, Group group, String value, EventClock.Anchor clock) {}

  /** A record that met {@code having}, and how to rebuild the window in which it did. */
  private record Qualified(long offset, Checkpoint before) {}

  private final Rule rule;
  private final Limits limits;
  private final Checkpoint start;
  private final boolean sums;
  private final boolean distinct;
  private final EventClock clock;
  private final Deque<Entry> entries = new ArrayDeque<>();
  private final Deque<Qualified> qualified = new ArrayDeque<>();
  private final Map<String, Group> groups = new HashMap<>();

  Memory(Rule rule, Limits limits, Checkpoint start) {
    this.rule = rule;
    this.limits = limits;
    this.start = start;
    List<String> figures = rule.figures();
    distinct = figures.contains("distinct");
    sums = !List.of("count", "distinct").containsAll(figures);
    clock = new EventClock(start.clock(), rule.lateness(), limits);
  }

  /** Its heap, by figures measured on a 64-bit JVM with short keys. */
  long bytes() {
    return entries.size() * (130L + (sums ? 250 : 0) + (distinct ? 205 : 0)) + groups.size() * 225L;
  }

  /** How to rebuild this on reaching that offset, which is the next one. */
  Checkpoint checkpoint(long offset) {
    if (offset <= start.at()) {
      return start;
    }
    // Without a window every record qualifies, and the entries alone say which buckets are taken.
    Qualified oldest = rule.window() > 0 ? qualified.peek() : null;
    Checkpoint from = oldest == null ? ofEntries(offset) : oldest.before();
    return new Checkpoint(from.clock(), from.fillFrom(), from.judgeFrom(), offset);
  }

  private Checkpoint ofEntries(long offset) {
    Entry oldest = entries.peek();
    return oldest == null
        ? new Checkpoint(clock.anchor(offset), offset, offset, offset)
        : new Checkpoint(oldest.clock(), oldest.offset(), offset, offset);
  }

  /** Sees every record, and returns what it raises. Throws RuleError for one that matched. */
  @Nullable Raised accept(
      SinkRecord record, long offset, @Nullable Instant instant, boolean matched, Watcher watcher) {
    if (offset < start.clock().offset()) {
      return null;
    }
    // Until here only the records that were still remembered at that point are taken in.
    boolean whole = offset >= start.judgeFrom();
    Checkpoint before = matched ? ofEntries(offset) : start;
    boolean timeWasSet = clock.reach(offset);
    if (whole) {
      expire(offset, timeWasSet, watcher);
    }
    if (instant == null) {
      return null;
    }
    long time = instant.toEpochMilli();
    clock.add(offset, time);
    Sample sample =
        matched && offset >= start.fillFrom() ? Sample.of(rule, record, sums, distinct) : null;
    if (sample == null) {
      return null;
    }
    Group group =
        groups.computeIfAbsent(sample.group(), n -> new Group(n, rule.window(), distinct));
    group.add(time, offset, sample.measure(), sample.value());
    entries.add(new Entry(offset, time, group, sample.value(), clock.anchor(offset)));
    while (whole && (entries.size() > limits.records() || groups.size() > limits.groups())) {
      forgetOldest(watcher);
    }
    Map<String, Object> window = Map.of();
    if (rule.having() != null) {
      if (!whole || isLate(time, watcher)) {
        return null;
      }
      window = group.windowAt(time);
      if (!rule.having().test(record, window)) {
        return null;
      }
    }
    if (rule.quiet() == 0) {
      return offset < start.at() ? null : new Raised(rule, instant, window, List.of(offset));
    }
    long bucket = bucket(time);
    qualified.add(new Qualified(offset, before));
    return group.qualify(bucket) && offset >= start.at()
        ? new Raised(rule, instant, window, List.of(group.name, bucket))
        : null;
  }

  /** The window of a late record may have lost its older part, so nothing is concluded from it. */
  private boolean isLate(long time, Watcher watcher) {
    boolean late = time < clock.time() - rule.lateness();
    if (late) {
      watcher.late(rule);
    }
    return late;
  }

  private void expire(long offset, boolean timeWasSet, Watcher watcher) {
    for (Entry oldest = entries.peek(); oldest != null; oldest = entries.peek()) {
      long age = offset - oldest.offset();
      // Left alone, a record from the far future would keep all that came after it.
      boolean stranded =
          timeWasSet
              && age > limits.linger()
              && oldest.time() > clock.time() + Math.max(rule.lateness(), FAR_FUTURE_MILLIS);
      // With no window no record is too late, so a source that is far behind needs its buckets kept
      // too.
      boolean fresh =
          rule.window() == 0 && Math.abs(clock.time() - oldest.clock().time()) < rule.quiet();
      boolean over = !fresh && isOver(windowEnd(oldest)) && isOver(bucketEnd(oldest));
      if (!over && !stranded && age <= limits.span()) {
        return;
      }
      forgetOldest(watcher);
    }
  }

  private void forgetOldest(Watcher watcher) {
    Entry oldest = entries.remove();
    Group group = oldest.group();
    group.remove(oldest.time(), oldest.offset(), oldest.value());
    boolean missed = rule.window() > 0 && !isOver(windowEnd(oldest));
    if (!qualified.isEmpty() && qualified.element().offset() == oldest.offset()) {
      qualified.remove();
      missed |= group.disqualify(bucket(oldest.time())) && !isOver(bucketEnd(oldest));
    }
    if (group.isEmpty()) {
      groups.remove(group.name);
    }
    if (missed) {
      watcher.forgot(rule);
    }
  }

  private boolean isOver(long time) {
    return time <= clock.time() - rule.lateness();
  }

  private long windowEnd(Entry entry) {
    return entry.time() + rule.window();
  }

  private long bucketEnd(Entry entry) {
    return rule.quiet() == 0 ? entry.time() : bucket(entry.time()) + rule.quiet();
  }

  private long bucket(long time) {
    return time - Math.floorMod(time, rule.quiet());
  }

  static boolean isFarFuture(Instant time, long now) {
    return time.toEpochMilli() > now + FAR_FUTURE_MILLIS;
  }
}
