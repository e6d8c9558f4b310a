package io.firn.delivery;

import java.util.ArrayDeque;
import java.util.Deque;

/** A channel's run of failures since it last made progress, and its recent takeovers. */
final class RetryState {
  static final long TAKEOVER_WINDOW_MINUTES = 10;

  private static final long FIRST_DELAY_MILLIS = 100;
  private static final long LONGEST_DELAY_MILLIS = 15_000;
  private static final long LONGEST_ATTEMPT_MILLIS = 15 * 60_000;

  private final Deque<Long> takeovers = new ArrayDeque<>(0);
  private int failures;
  private long last;
  private long since = Long.MAX_VALUE;

  /**
   * Counts a failure and returns how long to wait.
   *
   * @param patience how long rows may wait before that is a failure
   * @param spread any number that differs between channels, so that they do not retry as one
   */
  long failed(long now, long patience, int spread) {
    // No outage is silent for so long: the connector was paused, and this is a new one.
    if (any() && now - last > patience + LONGEST_ATTEMPT_MILLIS) {
      clear();
    }
    last = now;
    since = Math.min(since, now);
    long delay = Math.min(LONGEST_DELAY_MILLIS, FIRST_DELAY_MILLIS << Math.min(failures++, 10));
    return delay - Math.floorMod(spread, delay / 2);
  }

  /** Counts a takeover and returns how many there have been of late. */
  int takenOver(long now) {
    takeovers.removeIf(time -> now - time > TAKEOVER_WINDOW_MINUTES * 60_000);
    takeovers.add(now);
    return takeovers.size();
  }

  void clear() {
    failures = 0;
    since = Long.MAX_VALUE;
  }

  boolean any() {
    return failures > 0;
  }

  /** When the run began, or Long.MAX_VALUE. */
  long since() {
    return since;
  }
}
