package io.firn.alert.detect;

import static java.util.Objects.requireNonNull;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.Paging;
import io.firn.alert.journal.RaisedAlert;
import io.firn.alert.journal.Source;
import io.firn.alert.journal.SymbolTable;
import io.firn.alert.rule.RuleVersion;
import io.firn.alert.rule.Trigger;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The incidents on one partition of the journal. An alert that pages someone opens its group's
 * incident or joins it, and a resolution ends it. Both are facts in the journal, which a new owner
 * takes in before its replay, so an incident keeps its id and is resolved once.
 */
final class Incidents {
  static final int MAX_OPEN_PER_RULE = 10_000;
  private static final long MAX_OPEN_BYTES = 48 << 20;

  /** Forgetting one of these can only keep an incident open for longer. */
  private static final int MAX_CLOSED = 50_000;

  /** Time for a changed rule file to reach every worker, or to be put back. */
  private static final long REMOVAL_MILLIS = 60_000;

  private record Key(String stateId, String group) {
    static Key of(RuleVersion version, String group) {
      return new Key(version.definition().stateId(), group);
    }
  }

  /** What the open incidents of one state id have in common. */
  private static final class OfRule {
    private int open;

    /** The horizon since which no task has run the rule. A new owner counts afresh. */
    private long missingSince = Long.MAX_VALUE;
  }

  private final BiConsumer<RaisedAlert, String> onResolved;
  private final Map<Key, GroupIncident> open = new LinkedHashMap<>();

  /**
   * Groups with no incident, the least recently used first. They are kept because a clearing record
   * may be read before the alert that it follows is raised.
   */
  private final Map<Key, GroupIncident> closed = new LinkedHashMap<>(16, 0.75f, true);

  private final Map<String, OfRule> rules = new HashMap<>();
  private long openBytes;
  private long checkedAt;

  /** An incident that opened before this time may have its group on another partition now. */
  private long movedAt;

  private boolean changed;

  /** The consumer is given an incident's latest alert, and why the incident is over. */
  Incidents(BiConsumer<RaisedAlert, String> onResolved) {
    this.onResolved = onResolved;
  }

  private GroupIncident group(Key key) {
    GroupIncident group = open.get(key);
    if (group != null) {
      changed = true;
      return group;
    }
    if (closed.size() >= MAX_CLOSED && !closed.containsKey(key)) {
      closed.remove(closed.keySet().iterator().next());
    }
    return closed.computeIfAbsent(key, unused -> new GroupIncident());
  }

  private static long lifetime(RuleVersion version) {
    return version.span() + version.lateness() + waitOf(version);
  }

  private static long waitOf(RuleVersion version) {
    return version.waits() ? version.waitMillis() : 0;
  }

  /** Takes a record that meets {@code resolve.when}. */
  void cleared(RuleVersion version, String group, Moment moment) {
    group(Key.of(version, group))
        .clear(moment, moment.arrival + waitOf(version), lifetime(version));
  }

  /** Takes any match, which ends its group's silence if the rule has {@code absent}. */
  void matched(RuleVersion version, String group, Moment moment) {
    if (version.trigger() instanceof Trigger.Absence && open.containsKey(Key.of(version, group))) {
      group(Key.of(version, group)).clear(moment, 0, lifetime(version));
    }
  }

  /** Takes a match that qualifies, and returns whether the group's earlier trouble ended first. */
  boolean qualified(WindowMatch match) {
    RuleVersion version = match.version;
    GroupIncident group = group(Key.of(version, match.group.key));
    boolean absence = version.trigger() instanceof Trigger.Absence;
    boolean anew = absence ? group.qualifiedBefore(match) : group.isClearedBefore(match);
    long silence = version.alertsOnSilence() ? version.window() : 0;
    group.qualify(match, match.arrival + silence, waitOf(version), lifetime(version));
    if (absence) {
      List<WindowMatch> heard = match.group.matches();
      group.clear(heard.get(heard.size() - 1), 0, lifetime(version));
    }
    return anew;
  }

  /**
   * The alert as part of its group's incident, or null if there is no room for another incident.
   *
   * @param anew what {@link #qualified} returned for it
   */
  @Nullable RaisedAlert join(WindowMatch match, RaisedAlert raised, boolean anew) {
    Key key = Key.of(match.version, match.group.key);
    // Alerts are built in the order of their entries, so a later one may have joined already.
    if (anew && open.containsKey(key) && group(key).alertedBefore(match)) {
      resolve(key, whyCleared(match.version.trigger() instanceof Trigger.Absence));
    }
    RaisedAlert before = open.containsKey(key) ? group(key).latest() : null;
    if (before == null && !hasRoom(key.stateId)) {
      return null;
    }
    Paging.Incident first = before == null ? null : before.paging().incident();
    Paging.Incident incident =
        new Paging.Incident(
            first == null ? raised.alert().id() : first.id(),
            key.stateId,
            key.group,
            first == null ? raised.alert().severity() : first.severity(),
            first == null ? raised.alert().raisedAt() : first.openedAt(),
            match.version.resolveAfter(),
            match.version.trigger() instanceof Trigger.Absence);
    RaisedAlert joined =
        raised.with(new Paging(Paging.Action.SEND, raised.paging().quietMillis(), incident));
    add(joined.withoutRecord(), match);
    return joined;
  }

  /** Half of the memory is left to the rules that have few incidents. */
  private boolean hasRoom(String stateId) {
    OfRule rule = rules.get(stateId);
    int count = rule == null ? 0 : rule.open;
    return count < MAX_OPEN_PER_RULE && openBytes < MAX_OPEN_BYTES / (count < 100 ? 1 : 2);
  }

  /** Takes in an alert of an incident, with the place of its record. */
  void add(RaisedAlert alert, Moment moment) {
    Paging.Incident incident = requireNonNull(alert.paging().incident());
    Key key = new Key(incident.stateId(), incident.group());
    GroupIncident group = group(key);
    RaisedAlert before = group.latest();
    List<String> earlier =
        before != null && requireNonNull(before.paging().incident()).id().equals(incident.id())
            ? before.destinations()
            : List.of();
    // A late record can make an alert of one that arrived long before.
    group.alert(moment, alert.alert().raisedAt().toEpochMilli());
    close(key);
    group.setLatest(
        alert.to(
            Stream.concat(earlier.stream(), alert.destinations().stream()).distinct().toList()));
    open(key, group);
  }

  /** Takes in a resolution that the journal holds. */
  void addResolution(Paging.Incident incident) {
    close(new Key(incident.stateId(), incident.group()));
  }

  private void open(Key key, GroupIncident group) {
    closed.remove(key);
    open.put(key, group);
    rules.computeIfAbsent(key.stateId, unused -> new OfRule()).open++;
    openBytes += requireNonNull(group.latest()).alert().bytes();
    changed = true;
  }

  private void close(Key key) {
    GroupIncident group = open.remove(key);
    if (group != null) {
      openBytes -= requireNonNull(group.latest()).alert().bytes();
      rules.computeIfPresent(key.stateId, (unused, rule) -> --rule.open == 0 ? null : rule);
      group.setLatest(null);
      closed.put(key, group);
    }
  }

  private void resolve(Key key, String reason) {
    RaisedAlert latest = requireNonNull(group(key).latest());
    close(key);
    onResolved.accept(latest, reason);
  }

  /**
   * Resolves the incidents that are over. All that was read must have been judged.
   *
   * @param clock the time of the latest tick
   * @param removed whether no task runs the rule with a state id any longer
   */
  void resolveDue(long horizon, long clock, Predicate<String> removed) {
    if (!changed && horizon == checkedAt) {
      return;
    }
    checkedAt = horizon;
    rules.forEach(
        (stateId, rule) ->
            rule.missingSince =
                horizon > 0 && removed.test(stateId)
                    ? Math.min(rule.missingSince, horizon)
                    : Long.MAX_VALUE);
    Map<Key, String> over = new LinkedHashMap<>();
    open.forEach(
        (key, group) -> over.compute(key, (unused, none) -> whyOver(group, horizon, clock)));
    over.forEach(this::resolve);
    changed = false;
    for (Iterator<GroupIncident> oldest = closed.values().iterator(); oldest.hasNext(); ) {
      if (oldest.next().neededUntil() > horizon && closed.size() <= MAX_CLOSED) {
        break;
      }
      oldest.remove();
    }
  }

  private @Nullable String whyOver(GroupIncident group, long horizon, long clock) {
    Paging.Incident incident = requireNonNull(requireNonNull(group.latest()).paging().incident());
    if (group.isClearedBy(horizon)) {
      return whyCleared(incident.ofSilence());
    }
    if (incident.openedAt().toEpochMilli() < movedAt) {
      return "firn.alerts.partitions was changed, though the cause may remain";
    }
    if (incident.resolveAfter() > 0) {
      return group.hasLapsed(incident.resolveAfter(), horizon, clock)
          ? "the group has not qualified for as long as resolve.after"
          : null;
    }
    return horizon - REMOVAL_MILLIS >= requireNonNull(rules.get(incident.stateId())).missingSince
        ? "its rule was removed or changed, though the cause may remain"
        : null;
  }

  /** At that time, the groups were spread over another number of partitions. */
  void groupsMoved(long time) {
    changed |= !open.isEmpty();
    movedAt = time;
  }

  private static String whyCleared(boolean ofSilence) {
    return ofSilence ? "the group was heard from" : "a record met resolve.when";
  }

  /** The latest alert of each open incident. */
  List<RaisedAlert> latestAlerts() {
    List<RaisedAlert> latest = new ArrayList<>();
    open.values().forEach(group -> latest.add(requireNonNull(group.latest())));
    return latest;
  }

  int size() {
    return open.size() + closed.size();
  }

  void save(Encoder out, SymbolTable<Source> sources) {
    out.number(movedAt)
        .list(
            Stream.concat(open.entrySet().stream(), closed.entrySet().stream()).toList(),
            entry ->
                entry
                    .getValue()
                    .save(out.text(entry.getKey().stateId).text(entry.getKey().group), sources));
  }

  void restore(Decoder in, SymbolTable<Source> sources) {
    movedAt = in.number();
    in.repeat(
        () -> {
          Key key = new Key(in.text().intern(), in.text());
          GroupIncident group = GroupIncident.restore(in, sources);
          if (group.latest() == null) {
            closed.put(key, group);
          } else {
            open(key, group);
          }
        });
  }
}
