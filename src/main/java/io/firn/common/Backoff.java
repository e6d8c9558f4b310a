package io.firn.common;

/**
 * A delay that doubles with each failure in a row, up to a limit. The caller counts the failures.
 *
 * @param firstMillis the delay after one failure, at least 2
 */
public record Backoff(long firstMillis, long longestMillis) {
  /** With 100 and 500, the delays after 1, 2, 3 and 4 failures are 100, 200, 400 and 500 ms. */
  public long millis(int failures) {
    return Math.min(longestMillis, (long) Math.scalb((double) firstMillis, failures - 1));
  }

  /**
   * Between half of {@link #millis} and all of it, so that callers who failed together do not retry
   * together.
   *
   * @param spread any number that differs between those callers, such as a hash or a random one
   */
  public long jitteredMillis(int failures, int spread) {
    long delay = millis(failures);
    return delay - Math.floorMod(spread, delay / 2);
  }
}
