package io.firn.delivery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;

/** {@link IoThreads} on daemon threads that end when idle. */
final class PooledIoThreads extends IoThreads {
  /** Short, since matching waits too. Slower appends fill the buffer, which pauses the rows. */
  private static final Duration APPEND_WAIT = Duration.ofMillis(50);

  /** Waiting for an append that hangs would only hold matching to twenty puts a second. */
  private static final int TIMEOUTS_WHEN_HUNG = 10;

  private final ThreadPoolExecutor opens;
  private final ThreadPoolExecutor appends;
  private final ThreadPoolExecutor polls;
  private CountDownLatch caughtUp = new CountDownLatch(0);
  private int timeoutsInARow;

  PooledIoThreads(String task) {
    opens = pool("firn-open-" + task, 16);
    appends = pool("firn-append-" + task, 1);
    // One status call, one early flush and one flush at close.
    polls = pool("firn-poll-" + task, 3);
  }

  private static ThreadPoolExecutor pool(String name, int threads) {
    ThreadPoolExecutor pool =
        new ThreadPoolExecutor(
            threads,
            threads,
            1,
            MINUTES,
            new LinkedBlockingQueue<>(),
            job -> {
              Thread thread = new Thread(job, name);
              thread.setDaemon(true);
              return thread;
            },
            new ThreadPoolExecutor.DiscardPolicy());
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  @Override
  void open(Runnable job) {
    opens.execute(job);
  }

  @Override
  void append(Runnable job) {
    appends.execute(job);
  }

  @Override
  void awaitEarlierAppends() {
    CountDownLatch earlier = caughtUp;
    caughtUp = new CountDownLatch(1);
    appends.execute(caughtUp::countDown);
    await(earlier, timeoutsInARow < TIMEOUTS_WHEN_HUNG ? APPEND_WAIT : Duration.ZERO);
    timeoutsInARow = earlier.getCount() == 0 ? 0 : timeoutsInARow + 1;
  }

  @Override
  void poll(Runnable job) {
    polls.execute(job);
  }

  @Override
  void await(CountDownLatch latch, Duration limit) {
    try {
      latch.await(limit.toMillis(), MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  long now() {
    return NANOSECONDS.toMillis(System.nanoTime());
  }

  @Override
  public void close() {
    opens.shutdownNow();
    appends.shutdownNow();
    polls.shutdownNow();
  }
}
