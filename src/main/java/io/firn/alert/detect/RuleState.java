package io.firn.alert.detect;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.RuleMatch;
import io.firn.alert.journal.Source;
import io.firn.alert.journal.SymbolTable;
import io.firn.alert.journal.ValueFormat;
import io.firn.alert.rule.RuleVersion;
import io.firn.alert.rule.Trigger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * What one rule remembers of all its groups on one partition of the journal, and for how long.
 * Versions of the rule share it.
 */
final class RuleState {
  /** Heap on a 64-bit JVM: a group with its map entry and lists, an alert's moment, and a timer. */
  private static final int GROUP_BYTES = 180;

  private static final int ALERT_BYTES = 64;
  private static final int TIMER_BYTES = 40;

  /** A snapshot stores a status as its index here. */
  private static final List<WindowMatch.Status> STATUSES =
      List.of(
          WindowMatch.Status.READY, WindowMatch.Status.WAITING, WindowMatch.Status.COUNTED_ONLY);

  private final RuleJudge.Listener listener;
  private final Map<String, Group> groups = new HashMap<>();
  private final Forgotten forgotten = new Forgotten();
  private final RuleJudge judge;

  /** The version of the newest match. */
  private RuleVersion latest;

  private long items;
  private long bytes;
  private long itemsAfterThinning;

  /** The horizon when it last looked for matches that have expired. */
  private long expiredAt;

  RuleState(RuleVersion version, RuleJudge.Listener listener) {
    this.latest = version;
    this.listener = listener;
    judge = new RuleJudge(listener, forgotten, () -> count(1, ALERT_BYTES));
  }

  void add(RuleVersion version, Moment moment, long journalOffset, RuleMatch match) {
    latest = version;
    WindowMatch.Status status = WindowMatch.Status.READY;
    if (match.upgrade() != null && !match.upgrade().judged()) {
      status = WindowMatch.Status.COUNTED_ONLY;
    } else if (version.waits()) {
      status = WindowMatch.Status.WAITING;
    }
    WindowMatch added =
        new WindowMatch(
            moment,
            version,
            group(match.group()),
            journalOffset,
            match.measure(),
            match.having(),
            status);
    if (version.window() > 0) {
      added.group.add(added);
      count(added);
    }
    judge.add(added);
  }

  /** Takes in an alert that was raised before this detector started. */
  void addAlert(String key, Moment alert) {
    Group group = group(key);
    if (!group.hasAlert(alert)) {
      group.addAlert(alert);
      count(1, ALERT_BYTES);
    }
  }

  /** Whether it remembers the alert's own match, or one in its quiet period. */
  boolean hasMatchNear(String key, Moment alert) {
    Group group = groups.get(key);
    return group != null && group.hasMatchNear(alert.time, judge.longestQuiet());
  }

  private Group group(String key) {
    Group group = groups.get(key);
    if (group == null) {
      group = new Group(key);
      groups.put(key, group);
      count(1, groupBytes(key));
    }
    return group;
  }

  private static long groupBytes(String key) {
    return GROUP_BYTES + 2L * key.length();
  }

  private void count(WindowMatch match) {
    judge.noteVersion(match.version);
    count(1, match.bytes());
  }

  private void count(long moreItems, long moreBytes) {
    items += moreItems;
    bytes += moreBytes;
  }

  /**
   * Raises the alerts that are due.
   *
   * @param running whether every task still runs the rule. If not, a silence means nothing.
   */
  void judge(long horizon, BooleanSupplier running) {
    judge.judge(horizon);
    if (!judge.hasTimerDue(horizon)) {
      return;
    }
    if (running.getAsBoolean()) {
      judge.fireTimers(horizon);
    } else {
      // All of it, or the time without the rule would look like a gap should the rule come back.
      remove(match -> true, (group, alert) -> false);
    }
  }

  boolean alertsOnSilence() {
    return latest.alertsOnSilence() || RuleJudge.isJudgedAtEnd(latest);
  }

  /** Drops the matches that had arrived by then. Call it after {@link #judge}. */
  void dropMatchesUpTo(long arrival) {
    remove(match -> match.arrival <= arrival, (group, alert) -> false);
  }

  /** At the end of all input: judges every match, and lets no time pass. */
  void judgeAll(long horizon) {
    judge.judge(Long.MAX_VALUE);
    judge.fireTimersAtEnd(horizon);
  }

  /** Drops what the horizon has passed. Call it after {@link #judge}. */
  void expire(long horizon, BooleanSupplier running) {
    if (items > 2 * itemsAfterThinning + 1000) {
      thin();
    }
    // A search visits everything, so a match is searched for about four times in its life.
    if (Math.abs(horizon - expiredAt) < Math.max(1000, lifetime(latest) / 4)) {
      return;
    }
    expiredAt = horizon;
    forgotten.expire(horizon);
    Map<Group, Long> neededAfter = new HashMap<>();
    judge
        .pending()
        .forEach(
            match ->
                neededAfter.merge(
                    match.group, match.time - Moment.micros(match.version.span()), Math::min));
    boolean keepsFirst = learns() && running.getAsBoolean();
    remove(
        match ->
            match.arrival + Math.max(lifetime(match.version), lifetime(latest)) <= horizon
                && match.time <= neededAfter.getOrDefault(match.group, Long.MAX_VALUE)
                && !(keepsFirst && isFirst(match)),
        // A match that is still here may yet be judged, and must then find the alerts near it.
        (group, alert) ->
            alert.arrival + lifetime(latest) + latest.quiet() <= horizon
                && !group.hasMatchNear(alert.time, latest.quiet()));
  }

  /** A rule that learns keeps each group's first match, or a dormant group would learn again. */
  private boolean learns() {
    return latest.trigger() instanceof Trigger.FirstSeen firstSeen && firstSeen.learn() > 0;
  }

  private static boolean isFirst(WindowMatch match) {
    return match.group.matches().get(0).equals(match);
  }

  private static long lifetime(RuleVersion version) {
    return version.span() + version.lateness();
  }

  /**
   * Drops the matches that no verdict of an absence or first-seen rule can depend on. With a window
   * of 10 minutes and one value at 0:00, 0:04 and 0:09, whatever 0:04 covers the other two cover.
   */
  void thin() {
    if (latest.trigger() instanceof Trigger.Absence
        || latest.trigger() instanceof Trigger.FirstSeen) {
      Set<WindowMatch> covered = new HashSet<>();
      groups.values().forEach(group -> group.findCovered(covered::add));
      remove(covered::contains, (group, alert) -> false);
    }
    itemsAfterThinning = items;
  }

  /** Gives, for each match and alert, the event time from which it is of no more use. */
  void forEachEnd(LongConsumer action) {
    for (Group group : groups.values()) {
      group.matches().forEach(match -> action.accept(end(match)));
      group.alerts().forEach(alert -> action.accept(alertEnd(alert)));
    }
  }

  private long end(WindowMatch match) {
    List<WindowMatch> all = match.group.matches();
    WindowMatch lastOfUse = learns() && isFirst(match) ? all.get(all.size() - 1) : match;
    return lastOfUse.time + Moment.micros(lastOfUse.version.span());
  }

  /**
   * An alert outlasts the matches that it keeps quiet, since a late match has them judged again.
   */
  private long alertEnd(Moment alert) {
    return quietEnd(alert) + Moment.micros(latest.span());
  }

  private long quietEnd(Moment alert) {
    return alert.time + Moment.micros(latest.quiet());
  }

  /**
   * Frees memory by forgetting all whose {@linkplain #forEachEnd end} is not after the cutoff.
   *
   * @param readUpTo the event time that every partition with a backlog has reached
   * @return how many matches were forgotten
   */
  long forget(long cutoff, long readUpTo) {
    judge.judgeBeforeForgetting(cutoff, readUpTo);
    boolean losesFirst =
        learns()
            && groups.values().stream()
                .anyMatch(
                    group -> !group.matches().isEmpty() && end(group.matches().get(0)) <= cutoff);
    if (losesFirst || judge.pending().anyMatch(match -> end(match) <= cutoff)) {
      listener.neededForgotten(latest);
    }
    return remove(
        match -> forgets(match, end(match), cutoff, false),
        (group, alert) ->
            alertEnd(alert) <= cutoff && forgets(alert, quietEnd(alert), cutoff, true));
  }

  private boolean forgets(Moment moment, long end, long cutoff, boolean alert) {
    if (end <= cutoff) {
      forgotten.add(end, moment.arrival + lifetime(latest) + latest.quiet(), alert);
    }
    return end <= cutoff;
  }

  /** Removes, counts what is left, and returns how many matches went. */
  private long remove(Predicate<WindowMatch> match, BiPredicate<Group, Moment> alert) {
    judge.drop(match);
    judge.clearVersions();
    long removed = 0;
    items = 0;
    bytes = 0;
    for (Iterator<Group> all = groups.values().iterator(); all.hasNext(); ) {
      Group group = all.next();
      int before = group.matches().size();
      group.remove(match, moment -> alert.test(group, moment));
      removed += before - group.matches().size();
      if (group.isEmpty()) {
        all.remove();
      } else {
        count(1, groupBytes(group.key));
        count(group.alerts().size(), (long) group.alerts().size() * ALERT_BYTES);
        group.matches().forEach(this::count);
      }
    }
    itemsAfterThinning = Math.min(itemsAfterThinning, items);
    return removed;
  }

  /** How many groups, matches and alerts it holds. */
  long items() {
    return items;
  }

  long bytes() {
    return bytes + (long) judge.timers().size() * TIMER_BYTES;
  }

  boolean isEmpty() {
    return items == 0 && forgotten.isEmpty();
  }

  String stateId() {
    return latest.definition().stateId();
  }

  /** Call it after {@link #judge}. Versions and sources are written by the given tables. */
  void save(Encoder out, SymbolTable<RuleVersion> versions, SymbolTable<Source> sources) {
    versions.write(out, latest);
    forgotten.save(out);
    out.extension();
    out.list(
        groups.values(),
        group -> {
          out.text(group.key);
          out.list(group.alerts(), alert -> write(out, alert, sources));
          out.list(
              group.matches(),
              match -> {
                write(out, match, sources);
                versions.write(out, match.version);
                out.number(match.journalOffset);
                ValueFormat.write(out, match.measure);
                ValueFormat.write(out, match.having);
                out.number(STATUSES.indexOf(match.status()));
              });
        });
    out.list(
        judge.timers(),
        timer -> {
          Group group = timer.match().group;
          out.text(group.key).number(group.indexOf(timer.match()));
          out.number(timer.dueAt()).number(timer.deadline());
        });
  }

  private static void write(Encoder out, Moment moment, SymbolTable<Source> sources) {
    sources.write(out.number(moment.time), moment.source);
    out.place(moment.place()).number(moment.arrival);
  }

  static RuleState restore(
      Decoder in,
      SymbolTable<RuleVersion> versions,
      SymbolTable<Source> sources,
      RuleJudge.Listener listener) {
    RuleState state = new RuleState(versions.read(in), listener);
    state.forgotten.restore(in);
    in.extension();
    Supplier<Moment> moment =
        () -> new Moment(in.number(), sources.read(in), in.place(), in.number());
    List<WindowMatch> waiting = new ArrayList<>();
    in.repeat(
        () -> {
          Group group = state.group(in.text());
          in.repeat(() -> state.addAlert(group.key, moment.get()));
          in.repeat(
              () -> {
                WindowMatch match =
                    new WindowMatch(
                        moment.get(),
                        versions.read(in),
                        group,
                        in.number(),
                        ValueFormat.read(in),
                        ValueFormat.readList(in),
                        STATUSES.get(in.integer()));
                group.add(match);
                state.count(match);
                if (match.status() == WindowMatch.Status.WAITING) {
                  waiting.add(match);
                }
              });
        });
    state.judge.restore(
        waiting,
        in.list(
            () ->
                new RuleJudge.Timer(
                    state.group(in.text()).matches().get(in.integer()), in.number(), in.number())));
    return state;
  }
}
