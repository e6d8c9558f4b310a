package io.firn.tools.emulator.channel;

/** The rate limits of a high-performance channel. A burst may use one second's quota at once. */
public final class ChannelQuota {
  static final int REQUESTS_PER_SECOND = 10;
  static final int BYTES_PER_SECOND = 20_000_000;

  private double requests = REQUESTS_PER_SECOND;
  private double bytes = BYTES_PER_SECOND;
  private long refilled = System.nanoTime();

  /**
   * Whether an append of this many uncompressed bytes is allowed. A large one uses up the quota of
   * the seconds that follow.
   */
  public synchronized boolean spend(int size) {
    long now = System.nanoTime();
    double seconds = (now - refilled) / 1e9;
    refilled = now;
    requests = Math.min(REQUESTS_PER_SECOND, requests + seconds * REQUESTS_PER_SECOND);
    bytes = Math.min(BYTES_PER_SECOND, bytes + seconds * BYTES_PER_SECOND);
    if (requests < 1 || bytes <= 0) {
      return false;
    }
    requests--;
    bytes -= size;
    return true;
  }
}
