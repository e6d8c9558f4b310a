package io.firn.snowflake.highperformance;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Keeps a channel within Snowflake's limits on requests and bytes per second. A request counts from
 * its reply, the latest moment at which Snowflake can have counted it.
 */
final class RateLimit {
  static final int MAX_BYTES = 20_000_000;
  private static final int MAX_REQUESTS = 10;

  private record Request(long answeredAt, int bytes) {}

  private final Deque<Request> newestFirst = new ArrayDeque<>(0);

  void onReply(long nanoTime, int bytes) {
    newestFirst.addFirst(new Request(nanoTime, bytes));
    if (newestFirst.size() > MAX_REQUESTS) {
      newestFirst.removeLast();
    }
  }

  /** The nanoseconds until a request of this uncompressed size may be sent. */
  long delay(long nanoTime, int bytes) {
    long total = bytes;
    int requests = 1;
    for (Request earlier : newestFirst) {
      total += earlier.bytes();
      if (++requests > MAX_REQUESTS || total > MAX_BYTES) {
        return Math.max(0, earlier.answeredAt() + SECONDS.toNanos(1) - nanoTime);
      }
    }
    return 0;
  }
}
