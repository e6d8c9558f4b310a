package io.firn.alert.detect;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;

/** How much one rule has forgotten to save memory, so that it knows when it needs some of that. */
final class Forgotten {
  /** The window or quiet period of a match before this event time may have lost something. */
  private long before = Long.MIN_VALUE;

  /** The horizon by which all that was forgotten would have expired anyway. */
  private long until;

  /** Whether alerts were among it, so that a new one may fall in a quiet period. */
  private boolean alerts;

  /**
   * Takes note of one match or alert.
   *
   * @param end the event time from which it would have been of no more use
   * @param expiry the horizon at which it would have been dropped
   */
  void add(long end, long expiry, boolean alert) {
    before = Math.max(before, end);
    until = Math.max(until, expiry);
    alerts |= alert;
  }

  void expire(long horizon) {
    if (horizon >= until) {
      before = Long.MIN_VALUE;
      alerts = false;
    }
  }

  boolean affectsWindowOf(Moment match) {
    return match.time < before;
  }

  boolean affectsQuietOf(Moment match) {
    return alerts && match.time < before;
  }

  boolean isEmpty() {
    return before == Long.MIN_VALUE;
  }

  void save(Encoder out) {
    out.number(before).number(until).flag(alerts);
  }

  void restore(Decoder in) {
    before = in.number();
    until = in.number();
    alerts = in.flag();
  }
}
