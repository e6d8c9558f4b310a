package io.firn.alert.detect;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import com.google.common.collect.RangeSet;
import io.firn.alert.expression.RuleError;
import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.Matches;
import io.firn.alert.journal.Notice;
import io.firn.alert.journal.RaisedAlert;
import io.firn.alert.journal.RuleDefinition;
import io.firn.alert.journal.Source;
import io.firn.alert.journal.SymbolTable;
import io.firn.alert.journal.Tick;
import io.firn.alert.rule.RuleVersion;
import io.firn.common.ElementOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/**
 * Applies one journal partition's matches and ticks to the rules' windows, and raises the alerts.
 * It reads no clock and does no I/O of its own, so a replay raises what the first run did, and
 * {@code firn rules} can run it on a journal in memory. One thread uses it.
 */
public final class Detector implements AutoCloseable {
  /** A task that reads writes a tick every five seconds. */
  private static final long CURRENT_MILLIS = 60_000;

  /** The journal partition around a detector. */
  public interface Host {
    TopicPartition journalPartition();

    /** The offset of the entry that is being read. */
    long position();

    /** The entry at this offset, or null if retention has removed it. */
    @Nullable Matches matchesAt(long journalOffset);

    long retentionMillis();

    void raise(RaisedAlert alert);

    /**
     * A match was judged by itself, and is no alert.
     *
     * @param window the figures that {@code having} was false for, or null if the group is quiet
     */
    default void notRaised(
        String rule, Source source, ElementOffset place, @Nullable Map<String, Object> window) {}
  }

  private final Host host;
  private final AlertBuilder builder;
  private final RuleMetrics metrics;
  private final MemoryBudget budget;
  private final Map<RuleDefinition, RuleVersion> versions = new HashMap<>();
  private final Interner<Source> sources = Interners.newWeakInterner();
  private final JudgedOffsets judged = new JudgedOffsets();
  private final Horizon horizon = new Horizon();
  private final HealthAlerts health = new HealthAlerts();
  private final ErrorRuns errorRuns = new ErrorRuns();
  private final RuleJudge.Listener listener = new Listener();
  private final Windows windows;
  private final Incidents incidents;
  private final QualifiedAlerts qualified;

  /**
   * Of rules that keep no state, the alerts that the journal holds and a replay will meet again.
   */
  private final Set<String> raisedBefore = new HashSet<>();

  private int journalPartitions;

  /** Until the replay ends, a record that keeps an incident open may still be ahead. */
  private boolean live;

  /**
   * {@link Horizon#time} as of the last {@link #judge}, since it costs a visit to each partition.
   */
  private long horizonTime;

  public Detector(Host host, AlertBuilder builder, RuleMetrics metrics, MemoryBudget budget) {
    this.host = host;
    this.builder = builder;
    this.metrics = metrics;
    this.budget = budget;
    windows = new Windows(listener, horizon::runsEverywhere);
    incidents = new Incidents((latest, reason) -> host.raise(builder.resolution(latest, reason)));
    qualified =
        new QualifiedAlerts(host, builder, incidents, this::raise, this::reportTooManyIncidents);
  }

  /** Takes in an entry. Alerts that need a window or a quiet period wait for {@link #judge}. */
  public void add(long journalOffset, Matches matches) {
    apply(journalOffset, matches, false);
    if (matches.rules().stream().noneMatch(coverage -> isStateful(coverage.rule()))) {
      return;
    }
    if (horizon.hasDeferred() || isShortOfMemory()) {
      horizon.defer(matches.source().topicPartition(), journalOffset, matches.arrival());
      applyDeferred();
    } else {
      apply(journalOffset, matches, true);
    }
  }

  private boolean isStateful(RuleDefinition rule) {
    RuleVersion version = version(rule);
    return version != null && version.stateful();
  }

  /** Applies the matches of the rules that keep state, or those of the others. */
  private void apply(long journalOffset, Matches matches, boolean stateful) {
    Source source = sources.intern(matches.source());
    // A worker whose clock is behind must not have its matches expire as they arrive.
    long arrival = Math.max(matches.arrival(), horizonTime);
    List<@Nullable Consumer<Matches.Item>> handlers = new ArrayList<>();
    for (Matches.Coverage coverage : matches.rules()) {
      RuleVersion version = version(coverage.rule());
      if (version == null || version.stateful() != stateful) {
        handlers.add(null);
        continue;
      }
      RangeSet<ElementOffset> repeats = judged.add(source, coverage, arrival);
      handlers.add(
          item -> {
            if (!repeats.isEmpty() && repeats.contains(item.place())) {
              return;
            }
            if (stateful) {
              long time = Moment.micros(requireNonNull(item.match().time()));
              Moment moment = new Moment(time, source, item.place(), arrival);
              if (item.match().clears()) {
                incidents.cleared(version, item.match().group(), moment);
              } else {
                windows.add(version, moment, journalOffset, item.match());
                incidents.matched(version, item.match().group(), moment);
              }
            } else if (raisedBefore.isEmpty()
                || !raisedBefore.remove(builder.id(version, source, item))) {
              raise(builder.build(version, source, item, Map.of(), null));
            }
          });
    }
    LongStream.Builder times = LongStream.builder();
    for (Matches.Item item : matches.items()) {
      Consumer<Matches.Item> handler = handlers.get(item.rule());
      if (handler != null) {
        handler.accept(item);
        if (stateful) {
          times.add(Moment.micros(requireNonNull(item.match().time())));
        }
      }
    }
    long[] sorted = times.build().sorted().toArray();
    if (sorted.length > 0) {
      // The median, which a few wrong clocks do not move.
      horizon.applied(source.topicPartition(), sorted[sorted.length / 2]);
      forgetIfFull();
    }
  }

  /** Null, with an alert, if this release cannot run the rule. */
  private @Nullable RuleVersion version(RuleDefinition definition) {
    try {
      return versions.computeIfAbsent(definition, RuleVersion::of);
    } catch (ConfigException e) {
      report(
          "rule " + definition.name(),
          "The journal has matches of a version of rule %s that this release of Firn cannot run, and they raise no alert: %s"
              .formatted(definition.name(), e.getMessage()));
      return null;
    }
  }

  public void add(Tick tick) {
    if (horizon.showsReading(tick)) {
      windows.readOnlyBy(tick.running(), tick.time(), horizon::time);
    }
    horizon.add(tick);
    tick.reports().forEach(report -> judged.trim(report.source(), report.logStart(), tick.time()));
    if (journalPartitions != 0 && journalPartitions != tick.journalPartitions()) {
      incidents.groupsMoved(tick.time());
      report(
          "partitions " + tick.journalPartitions(),
          "firn.alerts.partitions changed from %d to %d, so most groups moved to another partition of the journal and their windows and quiet periods started empty. Check for alerts that were missed around this time."
              .formatted(journalPartitions, tick.journalPartitions()));
    }
    journalPartitions = tick.journalPartitions();
  }

  public void add(Notice notice) {
    report(notice, horizon.clock());
  }

  /** Takes in an alert that the journal already holds, before the matches that raised it. */
  public void addRaised(RaisedFact fact) {
    RaisedAlert.Quiet quiet = fact.quiet();
    RaisedAlert ofIncident = fact.ofIncident();
    if (ofIncident != null && ofIncident.paging().resolves()) {
      incidents.addResolution(requireNonNull(ofIncident.paging().incident()));
    } else if (quiet == null) {
      raisedBefore.add(fact.id());
    } else if (quiet.stateId().startsWith("firn.")) {
      health.raised(quiet.stateId(), quiet.group(), quiet.arrival());
    } else {
      Source source = new Source(fact.topic(), fact.partition(), quiet.incarnation());
      Moment moment =
          new Moment(quiet.time(), sources.intern(source), fact.place(), quiet.arrival());
      windows.addAlert(quiet.stateId(), quiet.group(), moment);
      if (ofIncident != null) {
        incidents.add(ofIncident, moment);
      }
    }
  }

  /** The replay has reached the end of the journal. */
  public void replayed() {
    raisedBefore.clear();
    windows.addAllReplayedAlerts();
    live = true;
  }

  /** The tasks no longer write to this partition, so no record would resolve its incidents. */
  public void markUnused(long now) {
    incidents.groupsMoved(now);
  }

  /** The latest alert of each open incident. */
  public List<RaisedAlert> openIncidents() {
    return incidents.latestAlerts();
  }

  /**
   * Raises the alerts of all that was added since the last call, and drops what has expired.
   *
   * @return whether it should be called again at once, to apply more deferred entries
   */
  public boolean judge() {
    boolean more = applyDeferred();
    horizonTime = horizon.time();
    windows.judge(horizonTime);
    qualified.raiseAll();
    if (live) {
      incidents.resolveDue(horizonTime, horizon.clock(), horizon::resolvesNowhere);
    }
    windows.expire(horizonTime);
    forgetIfFull();
    return more;
  }

  /** At the end of all input: judges every match, and lets no time pass. */
  public void judgeAll() {
    while (applyDeferred()) {}
    windows.judgeAll(horizon.time());
    qualified.raiseAll();
  }

  /** Applies a few deferred entries, and returns false if that was all that may be applied now. */
  private boolean applyDeferred() {
    for (int i = 0; i < 20; i++) {
      long overdueBefore = horizon.clock() - host.retentionMillis() / 2;
      long offset =
          horizon.hasDeferred() ? horizon.takeDeferred(isShortOfMemory(), overdueBefore) : -1;
      if (offset < 0) {
        return false;
      }
      Matches matches = host.matchesAt(offset);
      if (matches == null) {
        report(
            "deferred",
            "Retention removed matches from the journal while they waited for memory, so alerts may"
                + " have been missed. Give the worker more heap, or raise the journal's"
                + " retention.");
      } else {
        apply(offset, matches, true);
      }
    }
    return true;
  }

  private boolean isShortOfMemory() {
    return windows.bytes() > budget.report(this, windows.bytes()) / 2;
  }

  private void forgetIfFull() {
    long limit = budget.report(this, windows.bytes());
    if (windows.bytes() <= limit) {
      return;
    }
    windows.thin();
    qualified.raiseAll();
    // Stopping just under the limit would bring it back here at once.
    while (windows.bytes() > limit / 8 * 7) {
      metrics.forgot(windows.forgetOldest(horizon.drainedUpTo()));
      qualified.raiseAll();
    }
  }

  private void raise(RaisedAlert alert) {
    metrics.raised(alert.alert().rule());
    host.raise(alert);
  }

  /** Raises an alert that the journal has lost or cannot use something, once a day per subject. */
  public void report(String subject, String message) {
    report(HealthAlerts.Kind.JOURNAL, subject, message, horizon.clock());
  }

  private void reportTooManyIncidents(RuleVersion version) {
    report(
        HealthAlerts.Kind.MEMORY,
        "incidents of " + version.name(),
        "Rule %s has too many open incidents, so its further alerts stand by themselves and Firn will not resolve them. Narrow its when or group.by, or give it a shorter resolve.after."
            .formatted(version.name()),
        horizon.clock());
  }

  private void report(HealthAlerts.Kind kind, String subject, String message, long time) {
    report(new Notice(kind.rule, subject, message, List.of()), time);
  }

  private void report(Notice notice, long time) {
    if (health.due(HealthAlerts.Kind.of(notice), notice.subject(), time)) {
      raise(builder.health(notice, time, host.journalPartition(), host.position()));
    }
  }

  /**
   * Raises an alert if the horizon has stalled. The journal must be read up to {@code now}.
   *
   * @param liveSince when this detector took over. The time before does not count, or every start
   *     after a long stop would raise the alert.
   */
  public void checkHorizon(long liveSince, long now) {
    List<String> stalled =
        now - liveSince < Horizon.STALL_MILLIS ? List.of() : horizon.stalled(now);
    if (!stalled.isEmpty()) {
      report(
          HealthAlerts.Kind.STALLED,
          Long.toString(horizonTime),
          "Detection has made no progress for %d minutes on %s, so alerts from there are late, and so are those of rules that wait. Check that the connector is not paused, that none of its tasks has failed or is far behind, and that the workers' clocks are right."
              .formatted(Horizon.STALL_MILLIS / 60_000, String.join(", ", stalled)),
          now);
    }
  }

  /** Raises an alert if a rule's {@code having} gives nothing but errors. */
  public void checkErrors(long now) {
    errorRuns.takeNotice(now, "that were judged").ifPresent(this::add);
  }

  /** Whether the tasks are reading, and no partition has stalled. */
  public boolean isCurrent(long now) {
    return Math.abs(now - horizon.clock()) < CURRENT_MILLIS && horizon.stalled(now).isEmpty();
  }

  public long lastTickTime() {
    return horizon.clock();
  }

  public long horizonTime() {
    return horizonTime;
  }

  public long items() {
    return windows.items() + incidents.size();
  }

  public long bytes() {
    return windows.bytes();
  }

  /** Call it after {@link #judge}. */
  public void save(Encoder out) {
    judged.dropUnused(horizon.clock());
    out.number(journalPartitions).extension();
    judged.save(out);
    horizon.save(out);
    health.save(out, horizon.clock());
    windows.save(out, versionTable(), sourceTable());
    incidents.save(out, sourceTable());
    versions.values().removeIf(version -> !windows.uses(version));
  }

  public void restore(Decoder in) {
    journalPartitions = in.integer();
    in.extension();
    judged.restore(in);
    horizon.restore(in);
    health.restore(in);
    windows.restore(in, versionTable(), sourceTable());
    incidents.restore(in, sourceTable());
    horizonTime = horizon.time();
  }

  private SymbolTable<RuleVersion> versionTable() {
    return new SymbolTable<>(
        (version, out) -> version.definition().write(out),
        in -> versions.computeIfAbsent(RuleDefinition.read(in), RuleVersion::of));
  }

  private SymbolTable<Source> sourceTable() {
    return new SymbolTable<>(Source::write, in -> sources.intern(Source.read(in)));
  }

  @Override
  public void close() {
    budget.release(this);
  }

  private final class Listener implements RuleJudge.Listener {
    /** Of the match that qualified last, which is the one that is raised next. */
    private boolean anew;

    @Override
    public void qualified(WindowMatch match) {
      errorRuns.succeeded(match.version.name());
      anew = incidents.qualified(match);
    }

    @Override
    public void raise(WindowMatch match, Map<String, Object> window) {
      errorRuns.succeeded(match.version.name());
      qualified.add(match, window, anew);
    }

    @Override
    public void notRaised(WindowMatch match, @Nullable Map<String, Object> window) {
      if (window != null) {
        errorRuns.succeeded(match.version.name());
      }
      host.notRaised(match.version.name(), match.source, match.place(), window);
    }

    @Override
    public void failed(RuleVersion version, RuleError error) {
      errorRuns.failed(version.name(), false);
      metrics.failed(version.name(), error.getMessage());
    }

    @Override
    public void neededForgotten(RuleVersion version) {
      report(
          HealthAlerts.Kind.MEMORY,
          version.name(),
          "Rule "
              + version.name()
              + " needed matches or alerts that were forgotten to save memory, so it may miss"
              + " alerts or repeat one. Give the worker more heap, or narrow the rule's when or"
              + " window.",
          horizon.clock());
    }
  }
}
