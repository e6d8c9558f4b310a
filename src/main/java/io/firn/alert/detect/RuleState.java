package io.firn.alert.detect;

import static java.util.Objects.requireNonNull;

import io.firn.alert.expression.Expression;
import io.firn.alert.expression.RuleError;
import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.RuleMatch;
import io.firn.alert.journal.Source;
import io.firn.alert.journal.ValueFormat;
import io.firn.alert.rule.RuleVersion;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.LongConsumer;
import java.util.function.Predicate;
import java.util.function.Supplier;

/**
 * One rule's windows and quiet periods, for all of its groups on one partition of the journal.
 * Versions of the rule share it, and each match is judged by the version that matched it.
 */
final class RuleState {
  /** Heap on a 64-bit JVM: a group with its map entry and lists, and one alert's moment. */
  private static final int GROUP_BYTES = 180;

  private static final int ALERT_BYTES = 64;

  /** A snapshot stores a status as its index here. */
  private static final List<WindowMatch.Status> STATUSES =
      List.of(
          WindowMatch.Status.READY, WindowMatch.Status.WAITING, WindowMatch.Status.COUNTED_ONLY);

  /** Hears what judging finds. */
  interface Listener {
    void raise(WindowMatch match, Map<String, Object> window);

    void failed(RuleVersion version, RuleError error);

    /** A match may be an alert, but part of what would tell has been forgotten. */
    void neededForgotten(RuleVersion version);
  }

  private final Listener listener;
  private final Map<String, Group> groups = new HashMap<>();

  /** The versions that the remembered matches have. */
  private final Set<RuleVersion> versions = Collections.newSetFromMap(new IdentityHashMap<>());

  /** Matches that are ready, and have not been judged yet. */
  private List<WindowMatch> unjudged = new ArrayList<>();

  /** In order of arrival. */
  private final Deque<WindowMatch> waiting = new ArrayDeque<>(0);

  /** The version of the newest match. */
  private RuleVersion latest;

  private long items;
  private long bytes;

  /** The horizon when it last looked for matches that have expired. */
  private long expiredAt;

  /** The window or quiet period of a match before this event time may have lost something. */
  private long incompleteBefore = Long.MIN_VALUE;

  /** The horizon by which all that was forgotten would have expired anyway. */
  private long incompleteUntil;

  /** Whether alerts were among it, so that a new one may fall in a quiet period. */
  private boolean forgotAlerts;

  RuleState(RuleVersion version, Listener listener) {
    this.latest = version;
    this.listener = listener;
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
      remember(added);
    }
    (status == WindowMatch.Status.WAITING ? waiting : unjudged).add(added);
  }

  private void remember(WindowMatch match) {
    match.group.add(match);
    versions.add(match.version);
    count(1, match.bytes());
  }

  /** Takes in an alert that was raised before this detector started. */
  void addAlert(String group, Moment alert) {
    if (group(group).addAlert(alert)) {
      count(1, ALERT_BYTES);
    }
  }

  /** Whether it remembers a match that the alert is of, or keeps quiet. */
  boolean hasMatchNear(String key, Moment alert) {
    Group group = groups.get(key);
    return group != null
        && versions.stream().anyMatch(v -> group.hasMatchNear(alert.time, v.quiet()));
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

  private void count(int moreItems, long moreBytes) {
    items += moreItems;
    bytes += moreBytes;
  }

  /** Judges the matches that have come since the last call, and those whose wait is over. */
  void judge(long horizon) {
    while (!waiting.isEmpty()
        && waiting.element().arrival + waiting.element().version.waitMillis() <= horizon) {
      stopWaiting(waiting.remove());
    }
    if (unjudged.isEmpty()) {
      return;
    }
    List<WindowMatch> matches = unjudged;
    unjudged = new ArrayList<>();
    matches.sort(Moment.ORDER);
    long longestWindow = versions.stream().mapToLong(RuleVersion::window).max().orElse(0);
    Map<Group, Integer> judgedBelow = new HashMap<>();
    for (WindowMatch match : matches) {
      if (match.version.window() == 0) {
        if (isCandidate(match)) {
          raise(match, Map.of());
        }
        continue;
      }
      // The match lies in the windows of the matches after it, so those are judged again with it.
      List<WindowMatch> all = match.group.matches();
      int from = judgedBelow.getOrDefault(match.group, 0);
      if (from < all.size()) {
        from = Math.max(from, Collections.binarySearch(all, match, Moment.ORDER));
        int to = Moment.firstAfter(all, match.time + Moment.micros(longestWindow) - 1);
        judgeRun(match.group, from, to - 1);
        judgedBelow.put(match.group, Math.max(from, to));
      }
    }
  }

  private void stopWaiting(WindowMatch match) {
    match.stopWaiting();
    unjudged.add(match);
  }

  /**
   * Judges a group's matches from one index to another, both included. It halves the run, and skips
   * a half that cannot hold an alert, so one late match does not cost a visit to its whole window.
   */
  private void judgeRun(Group group, int first, int last) {
    if (first == last) {
      judgeOne(group, first);
    } else if (first < last && mayHoldAlert(group, first, last)) {
      int middle = (first + last) >>> 1;
      judgeRun(group, first, middle);
      judgeRun(group, middle + 1, last);
    }
  }

  private boolean mayHoldAlert(Group group, int first, int last) {
    long firstTime = group.matches().get(first).time;
    long lastTime = group.matches().get(last).time;
    for (RuleVersion version : versions) {
      if (!group.isQuiet(firstTime, lastTime, version.quiet())
          && mayQualify(version, group, first, last)) {
        return true;
      }
    }
    return false;
  }

  /**
   * A condition that stays true as a window grows is false for every part of a run that fails it.
   */
  private boolean mayQualify(RuleVersion version, Group group, int first, int last) {
    Expression having = requireNonNull(version.having());
    try {
      if (version.waits()
          || having.usesRecord()
          || having.test(List.of(), group.window(version, first, last))) {
        return true;
      }
    } catch (RuleError e) {
      // Each match will report it.
      return true;
    }
    if (group.matches().get(first).time < incompleteBefore) {
      listener.neededForgotten(version);
    }
    return false;
  }

  private void judgeOne(Group group, int index) {
    WindowMatch match = group.matches().get(index);
    if (!isCandidate(match)) {
      return;
    }
    RuleVersion version = match.version;
    boolean incomplete = match.time < incompleteBefore;
    try {
      Map<String, Object> window = group.window(version, index, index);
      // On part of a window, only a condition that stays true can be believed.
      if (!(incomplete && version.waits())
          && requireNonNull(version.having()).test(match.having, window)) {
        raise(match, window);
      } else if (incomplete) {
        listener.neededForgotten(version);
      }
    } catch (RuleError e) {
      listener.failed(version, e);
    }
  }

  private static boolean isCandidate(WindowMatch match) {
    return match.status() == WindowMatch.Status.READY
        && !match.group.isQuiet(match.time, match.time, match.version.quiet());
  }

  private void raise(WindowMatch match, Map<String, Object> window) {
    if (match.group.addAlert(new Moment(match.time, match.source, match.offset, match.arrival))) {
      count(1, ALERT_BYTES);
      listener.raise(match, window);
      if (match.time < incompleteBefore && match.version.quiet() > 0 && forgotAlerts) {
        listener.neededForgotten(match.version);
      }
    }
  }

  /** Drops what the horizon has passed. Call it after {@link #judge}. */
  void expire(long horizon) {
    // A search visits everything, so a match is searched for about four times in its life.
    if (Math.abs(horizon - expiredAt) < Math.max(1000, lifetime(latest) / 4)) {
      return;
    }
    expiredAt = horizon;
    if (horizon >= incompleteUntil) {
      incompleteBefore = Long.MIN_VALUE;
      forgotAlerts = false;
    }
    Map<Group, Long> neededAfter = new HashMap<>();
    for (WindowMatch match : waiting) {
      neededAfter.merge(match.group, match.time - Moment.micros(match.version.window()), Math::min);
    }
    remove(
        match ->
            match.arrival + Math.max(lifetime(match.version), lifetime(latest)) <= horizon
                && match.time <= neededAfter.getOrDefault(match.group, Long.MAX_VALUE),
        // A match that is still here may yet be judged, and must then find the alerts near it.
        (group, alert) ->
            alert.arrival + lifetime(latest) + latest.quiet() <= horizon
                && !group.hasMatchNear(alert.time, latest.quiet()));
  }

  private static long lifetime(RuleVersion version) {
    return version.window() + version.lateness();
  }

  /** Gives, for each match and alert, the event time from which it is of no more use. */
  void forEachEnd(LongConsumer action) {
    for (Group group : groups.values()) {
      group.matches().forEach(match -> action.accept(end(match)));
      group.alerts().forEach(alert -> action.accept(alertEnd(alert)));
    }
  }

  private static long end(WindowMatch match) {
    return match.time + Moment.micros(match.version.window());
  }

  /**
   * An alert outlasts the matches that it keeps quiet, since a late match has them judged again.
   */
  private long alertEnd(Moment alert) {
    return quietEnd(alert) + Moment.micros(latest.window());
  }

  private long quietEnd(Moment alert) {
    return alert.time + Moment.micros(latest.quiet());
  }

  /**
   * Frees memory by forgetting all whose {@linkplain #forEachEnd end} is not after the cutoff.
   *
   * @param readUpTo the event time that every partition with a backlog has reached. The horizon
   *     stands still in a backlog, so matches well before this time stop waiting for it.
   * @return how many matches were forgotten
   */
  long forget(long cutoff, long readUpTo) {
    waiting.removeIf(
        match -> {
          boolean whole = match.time + Moment.micros(match.version.waitMillis()) < readUpTo;
          if (whole && match.time < cutoff) {
            stopWaiting(match);
          }
          return match.status() == WindowMatch.Status.READY;
        });
    judge(Long.MIN_VALUE);
    waiting.removeIf(
        match -> {
          if (end(match) <= cutoff) {
            listener.neededForgotten(match.version);
          }
          return end(match) <= cutoff;
        });
    return remove(
        match -> forgets(match, end(match), cutoff),
        (group, alert) -> {
          boolean forgotten = alertEnd(alert) <= cutoff && forgets(alert, quietEnd(alert), cutoff);
          forgotAlerts |= forgotten;
          return forgotten;
        });
  }

  private boolean forgets(Moment moment, long end, long cutoff) {
    if (end <= cutoff) {
      incompleteBefore = Math.max(incompleteBefore, end);
      incompleteUntil =
          Math.max(incompleteUntil, moment.arrival + lifetime(latest) + latest.quiet());
    }
    return end <= cutoff;
  }

  /** Removes, counts what is left, and returns how many matches went. */
  private long remove(Predicate<WindowMatch> match, BiPredicate<Group, Moment> alert) {
    long removed = 0;
    items = 0;
    bytes = 0;
    versions.clear();
    for (Iterator<Group> all = groups.values().iterator(); all.hasNext(); ) {
      Group group = all.next();
      int before = group.matches().size();
      group.remove(match, moment -> alert.test(group, moment));
      removed += before - group.matches().size();
      if (group.isEmpty()) {
        all.remove();
        continue;
      }
      count(1, groupBytes(group.key));
      count(group.alerts().size(), (long) group.alerts().size() * ALERT_BYTES);
      for (WindowMatch kept : group.matches()) {
        versions.add(kept.version);
        count(1, kept.bytes());
      }
    }
    return removed;
  }

  /** How many groups, matches and alerts it holds. */
  long items() {
    return items;
  }

  long bytes() {
    return bytes;
  }

  boolean isEmpty() {
    return items == 0 && incompleteBefore == Long.MIN_VALUE;
  }

  /** Call it after {@link #judge}. Versions and sources are written by the given tables. */
  void save(Encoder out, SymbolTable<RuleVersion> versionTable, SymbolTable<Source> sourceTable) {
    versionTable.write(out, latest);
    out.number(incompleteBefore).number(incompleteUntil).flag(forgotAlerts).extension();
    out.list(
        groups.values(),
        group -> {
          out.text(group.key);
          out.list(group.alerts(), alert -> write(out, alert, sourceTable));
          out.list(
              group.matches(),
              match -> {
                write(out, match, sourceTable);
                versionTable.write(out, match.version);
                out.number(match.journalOffset);
                ValueFormat.write(out, match.measure);
                ValueFormat.write(out, match.having);
                out.number(STATUSES.indexOf(match.status()));
              });
        });
  }

  private static void write(Encoder out, Moment moment, SymbolTable<Source> sourceTable) {
    sourceTable.write(out.number(moment.time), moment.source);
    out.number(moment.offset).number(moment.arrival);
  }

  static RuleState restore(
      Decoder in,
      SymbolTable<RuleVersion> versionTable,
      SymbolTable<Source> sourceTable,
      Listener listener) {
    RuleState state = new RuleState(versionTable.read(in), listener);
    state.incompleteBefore = in.number();
    state.incompleteUntil = in.number();
    state.forgotAlerts = in.flag();
    in.extension();
    Supplier<Moment> moment =
        () -> new Moment(in.number(), sourceTable.read(in), in.number(), in.number());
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
                        versionTable.read(in),
                        group,
                        in.number(),
                        ValueFormat.read(in),
                        ValueFormat.readList(in),
                        STATUSES.get(in.integer()));
                state.remember(match);
                if (match.status() == WindowMatch.Status.WAITING) {
                  waiting.add(match);
                }
              });
        });
    waiting.sort(Comparator.comparingLong(match -> match.arrival));
    state.waiting.addAll(waiting);
    return state;
  }

  String stateId() {
    return latest.definition().stateId();
  }
}
