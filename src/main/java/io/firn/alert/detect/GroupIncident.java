package io.firn.alert.detect;

import static java.util.Objects.requireNonNull;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.RaisedAlert;
import io.firn.alert.journal.Source;
import io.firn.alert.journal.SymbolTable;
import org.jspecify.annotations.Nullable;

/**
 * One group's open incident, if it has one, and the two records that decide whether it is over: the
 * latest that qualified, and the latest that cleared it. A record clears an incident by meeting
 * {@code resolve.when}, or by ending a silence. Taking in a record twice changes nothing, so a
 * replay is safe.
 */
final class GroupIncident {
  private static final long CLOCK_SKEW_MILLIS = 1_000;

  /** A record that is dated further ahead than this may have a wrong time. */
  private static final long MAX_AHEAD_MICROS = Moment.micros(60_000);

  private @Nullable Moment qualified;
  private @Nullable Moment cleared;

  /** The latest record that is an alert of an incident. */
  private @Nullable Moment alerted;

  /** The horizon from which {@code resolve.after} counts. */
  private long qualifiedAt;

  /** The horizon by which the matches before a clearing record have been judged. */
  private long clearedAt;

  /** The horizon after which no late record needs these moments. */
  private long neededUntil;

  /** For how long the rule's matches wait to be judged. */
  private long wait;

  /** The horizon by which the matches that were waiting when the time ran out are judged. */
  private long confirmedAt = Long.MAX_VALUE;

  /** The open incident's latest alert, with the destinations of all its alerts. */
  private @Nullable RaisedAlert latest;

  /**
   * @param at the horizon at which the record counts as having qualified
   * @param lifetime for how long after its arrival the rule remembers a record
   */
  void qualify(Moment moment, long at, long ruleWait, long lifetime) {
    wait = ruleWait;
    // Or a clearing record whose clock is ahead would resolve every later incident as it opens.
    if (cleared != null && latest == null && moment.arrival - cleared.arrival > lifetime) {
      cleared = null;
    }
    qualify(moment, at);
    neededUntil = Math.max(neededUntil, moment.arrival + lifetime);
  }

  /** Takes the record of an incident's alert, which was raised at that time. */
  void alert(Moment moment, long raisedAt) {
    alerted = later(alerted, moment);
    qualify(moment, raisedAt);
  }

  boolean alertedBefore(Moment moment) {
    return alerted != null && isBefore(alerted, moment);
  }

  private void qualify(Moment moment, long at) {
    qualified = later(qualified, moment);
    confirmedAt = at > qualifiedAt ? Long.MAX_VALUE : confirmedAt;
    qualifiedAt = Math.max(qualifiedAt, at);
  }

  void clear(Moment moment, long at, long lifetime) {
    clearedAt = isCleared() ? Math.min(clearedAt, at) : at;
    cleared = later(cleared, moment);
    neededUntil = Math.max(neededUntil, moment.arrival + lifetime);
  }

  private static Moment later(@Nullable Moment known, Moment moment) {
    return known != null && !isBefore(known, moment)
        ? known
        // A copy, since a match would keep its whole group in memory.
        : new Moment(moment.time, moment.source, moment.place(), moment.arrival);
  }

  /**
   * Event time decides, unless one record is dated well ahead of both its own arrival and the other
   * record. Then arrival does, or one record dated next year would stay the latest until then.
   */
  private static boolean isBefore(Moment a, Moment b) {
    return (isAhead(a, b) || isAhead(b, a))
        ? Moment.ORDER.compare(atArrival(a), atArrival(b)) < 0
        : Moment.ORDER.compare(a, b) < 0;
  }

  private static boolean isAhead(Moment moment, Moment other) {
    return moment.time > Math.max(Moment.micros(moment.arrival), other.time) + MAX_AHEAD_MICROS;
  }

  private static Moment atArrival(Moment moment) {
    return new Moment(Moment.micros(moment.arrival), moment.source, moment.place(), moment.arrival);
  }

  private boolean isCleared() {
    return cleared != null && (qualified == null || isBefore(qualified, cleared));
  }

  boolean isClearedBy(long horizon) {
    return isCleared() && clearedAt <= horizon;
  }

  /** Whether a clearing record lies between all that has qualified so far and this record. */
  boolean isClearedBefore(Moment moment) {
    return isCleared() && isBefore(requireNonNull(cleared), moment);
  }

  boolean qualifiedBefore(Moment moment) {
    return qualified != null && isBefore(qualified, moment);
  }

  /**
   * Whether the group has not qualified for so long. After an outage the horizon leaps ahead while
   * the matches from that time still wait to be judged, so those are given their wait first.
   *
   * @param clock the time of the latest tick, by which those matches had arrived
   */
  boolean hasLapsed(long after, long horizon, long clock) {
    if (horizon - qualifiedAt < after) {
      confirmedAt = Long.MAX_VALUE;
      return false;
    }
    confirmedAt = Math.min(confirmedAt, wait == 0 ? horizon : clock + wait + CLOCK_SKEW_MILLIS);
    return horizon >= confirmedAt;
  }

  long neededUntil() {
    return neededUntil;
  }

  /** Null if no incident is open. */
  @Nullable RaisedAlert latest() {
    return latest;
  }

  void setLatest(@Nullable RaisedAlert alert) {
    latest = alert;
  }

  void save(Encoder out, SymbolTable<Source> sources) {
    write(out, qualified, sources);
    write(out, cleared, sources);
    write(out, alerted, sources);
    out.number(qualifiedAt).number(clearedAt).number(neededUntil).number(wait).flag(latest != null);
    if (latest != null) {
      latest.write(out);
    }
  }

  private static void write(Encoder out, @Nullable Moment moment, SymbolTable<Source> sources) {
    out.flag(moment != null);
    if (moment != null) {
      sources.write(out.number(moment.time), moment.source);
      out.place(moment.place()).number(moment.arrival);
    }
  }

  static GroupIncident restore(Decoder in, SymbolTable<Source> sources) {
    GroupIncident group = new GroupIncident();
    group.qualified = read(in, sources);
    group.cleared = read(in, sources);
    group.alerted = read(in, sources);
    group.qualifiedAt = in.number();
    group.clearedAt = in.number();
    group.neededUntil = in.number();
    group.wait = in.number();
    group.latest = in.flag() ? RaisedAlert.read(in) : null;
    return group;
  }

  private static @Nullable Moment read(Decoder in, SymbolTable<Source> sources) {
    return in.flag() ? new Moment(in.number(), sources.read(in), in.place(), in.number()) : null;
  }
}
