package io.firn.alert.notify;

import io.firn.alert.destination.Destination;
import io.firn.alert.journal.Alert;
import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.Paging;
import io.firn.alert.journal.RaisedAlert;
import io.firn.alert.notify.PendingAlert.Position;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one partition owes to one destination. It loads each new alert at once, so that no page
 * waits behind another rule's backlog. A notification that finds its rule's queue full, waits too
 * long or is refused is held back: it becomes a number in a summary. So does one whose event is too
 * old.
 *
 * <p>A resolution follows its incident's alerts, and waits for as long as it must. It is left out
 * if the destination is known to have heard nothing of the incident, so a storm that was summarised
 * does not end in a storm of resolutions.
 *
 * <p>A destination that the task's settings lack is treated as one that does not answer, and its
 * counts are kept for a week in case it returns.
 */
final class DestinationReader extends AlertReader {
  private static final Logger LOG = LoggerFactory.getLogger(DestinationReader.class);
  static final long MAX_WAIT_MILLIS = Duration.ofMinutes(15).toMillis();
  private static final long FIRST_SUMMARY_MILLIS = 5_000;
  private static final long SUMMARY_MILLIS = 60_000;
  private static final long KEEP_REMOVED_MILLIS = Duration.ofDays(7).toMillis();

  /** The progress of a destination with no alert owed, lost or held back. */
  private static final byte[] NOTHING_OWED = {0, 0, 0};

  private final String name;
  private final Destination.@Nullable Type type;
  private final AlertJobs jobs;
  private final Runnable countHeldBack;
  private final HeldBackCounts heldBack = new HeldBackCounts();
  private final FiringIncidents firing = new FiringIncidents();

  /**
   * The incidents that opened under this owner and of which nothing has been sent, each with the
   * number of its alerts that wait. Of an older incident, an earlier owner may have sent any.
   */
  private final Map<String, Integer> unsent = new HashMap<>();

  private long summaryDueAt = Long.MIN_VALUE;
  private boolean stopped;

  /**
   * @param type null if the task's settings lack the destination
   */
  DestinationReader(
      String name,
      Destination.@Nullable Type type,
      AlertJobs jobs,
      AlertLookup lookup,
      LoadedAlerts shared,
      Runnable countHeldBack) {
    super("destination " + name, jobs, lookup, shared);
    this.name = name;
    this.type = type;
    this.jobs = jobs;
    this.countHeldBack = countHeldBack;
  }

  @Override
  boolean hasRoom() {
    return true;
  }

  /** Takes an incident that was open when the owner started. */
  void resume(RaisedAlert latest) {
    if (type == Destination.Type.ALERTMANAGER) {
      firing.resume(incidentId(latest.paging()), latest, jobs.now());
    }
  }

  /** Loads these alerts of an entry that has just been written. */
  void add(long offset, List<RaisedAlert> entry, BitSet indexes) {
    for (int i = indexes.nextSetBit(0); i >= 0; i = indexes.nextSetBit(i + 1)) {
      RaisedAlert raised = entry.get(i);
      if (type == Destination.Type.ALERTMANAGER) {
        firing.follow(raised, jobs.now());
      } else if (raised.alert().id().equals(incidentId(raised.paging()))) {
        unsent.put(raised.alert().id(), 0);
      }
      load(new Position(offset, i), raised);
    }
  }

  /** Empty if there is no incident. */
  private static String incidentId(Paging paging) {
    return paging.incident() == null ? "" : paging.incident().id();
  }

  @Override
  void load(Position position, RaisedAlert raised) {
    int limit = (type == null ? Destination.Type.WEBHOOK : type).maxWaitingPerRule;
    boolean full = loaded().size(raised.alert().rule()) >= limit;
    Paging paging = raised.paging();
    if (paging.resolves()) {
      if (skipsResolution(raised, full)) {
        unsent.remove(incidentId(paging));
        markChanged();
        return;
      }
    } else if (full || paging.action() == Paging.Action.SUMMARISE) {
      count(raised.alert(), paging);
      return;
    } else {
      unsent.computeIfPresent(incidentId(paging), (id, waiting) -> waiting + 1);
    }
    super.load(position, raised);
    while (loaded().bytes() > MAX_LOADED_BYTES) {
      PendingAlert newest = loaded().takeFromLargest();
      if (newest == null) {
        return;
      }
      holdBack(newest);
    }
  }

  private boolean skipsResolution(RaisedAlert raised, boolean full) {
    if (unsent.getOrDefault(incidentId(raised.paging()), 1) == 0
        || (full && (type == null || type.isChat()))) {
      return true;
    }
    boolean tooMany = loaded().resolutionBytes() > MAX_LOADED_BYTES / 2;
    if (tooMany) {
      LOG.warn(
          "Too many resolutions are waiting for {}, so resolve incident {} there by hand",
          name,
          incidentId(raised.paging()));
    }
    return tooMany;
  }

  /**
   * The next notification to send, or null. Those of incidents wait until all that was owed at the
   * start is loaded, or a new resolution could overtake the alert that it resolves.
   *
   * @param skipsBacklogs whether to pass over the rules that have a backlog
   */
  @Nullable PendingAlert take(boolean skipsBacklogs) {
    if (firing.isOverdue(jobs.now())) {
      return null;
    }
    while (true) {
      PendingAlert next =
          loaded()
              .take(skipsBacklogs, pending -> pending.paging().incident() == null || !isLoading());
      if (next == null) {
        return null;
      }
      boolean heardNothing = unsent.remove(incidentId(next.paging())) != null;
      if (!heardNothing || !next.paging().resolves()) {
        return next;
      }
      complete(next);
    }
  }

  void sent(PendingAlert taken) {
    firing.keepContext(incidentId(taken.paging()), taken.alert());
    complete(taken);
  }

  void refused(PendingAlert taken) {
    if (taken.paging().resolves()) {
      LOG.warn(
          "Destination {} refused a resolution, so resolve incident {} there by hand",
          name,
          incidentId(taken.paging()));
      complete(taken);
    } else {
      holdBack(taken);
    }
  }

  /** The open incidents that an Alertmanager is due to hear of again. */
  List<RaisedAlert> takeFiring(long now) {
    return firing.takeDue(now);
  }

  /** Whether it has yet to load all that was owed at the start. */
  boolean isLoading() {
    return nextEntry().isPresent();
  }

  /** How many notifications the next summary stands for. */
  long heldBack() {
    return heldBack.byRule().values().stream().mapToLong(Long::longValue).sum();
  }

  private void holdBack(PendingAlert taken) {
    unsent.computeIfPresent(incidentId(taken.paging()), (id, waiting) -> waiting - 1);
    count(taken.alert(), taken.paging());
    complete(taken);
  }

  void holdBackBeyond(int queueLength) {
    loaded().takeBeyond(queueLength).forEach(this::holdBack);
  }

  private void count(Alert alert, Paging paging) {
    long now = jobs.now();
    if (heldBack.isEmpty()) {
      summaryDueAt = Math.max(summaryDueAt, now + FIRST_SUMMARY_MILLIS);
      LOG.warn("Notifications to {} are being held back, and will be summarised", name);
    }
    heldBack.add(alert, paging.action() == Paging.Action.SUMMARISE, now);
    countHeldBack.run();
    markChanged();
  }

  void expire(long now) {
    loaded().takeLoadedBefore(now - MAX_WAIT_MILLIS).forEach(this::holdBack);
    if (type == null && !heldBack.isEmpty() && now - heldBack.lastAt() > KEEP_REMOVED_MILLIS) {
      LOG.warn(
          "Destination {} is no longer in the settings, and was never told of these alerts, by rule: {}",
          name,
          heldBack.byRule());
      summarySent(heldBack.copy(), now);
    }
  }

  void stopSending() {
    stopped = true;
  }

  /** Whether there is something to send by that time, if the destination's pace allows. */
  boolean sendsBy(long time) {
    return !stopped && (loaded().size() > 0 || summaryIsDue(time) || firing.isDue(time));
  }

  private boolean summaryIsDue(long time) {
    return !heldBack.isEmpty() && summaryDueAt <= time;
  }

  /** The counts for a summary, if one is due. They stay owed until {@link #summarySent}. */
  @Nullable HeldBackCounts takeSummary(long now) {
    if (!summaryIsDue(now)) {
      return null;
    }
    summaryDueAt = now + SUMMARY_MILLIS;
    return heldBack.copy();
  }

  void summarySent(HeldBackCounts counts, long takenAt) {
    heldBack.subtract(counts, takenAt);
    markChanged();
  }

  /** Null if nothing is owed. */
  byte @Nullable [] progress() {
    Encoder out = new Encoder();
    saveOwed(out);
    heldBack.save(out);
    byte[] progress = out.toBytes();
    return Arrays.equals(progress, NOTHING_OWED) ? null : progress;
  }

  /**
   * @param progress null if the destination was owed nothing
   */
  void applyProgress(byte @Nullable [] progress, long lastEntry) {
    Decoder in = new Decoder(progress == null ? NOTHING_OWED : progress);
    restoreOwed(in, lastEntry);
    heldBack.restore(in);
  }
}
