package io.firn.delivery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;

/** {@link IoThreads} on daemon threads that end when idle. */
final class PooledIoThreads implements IoThreads {
  /** Short, since alerts wait too. A channel that is slower still fills the buffer, and pauses. */
  private static final Duration PACE_LIMIT = Duration.ofMillis(50);

  private final ThreadPoolExecutor opens;
  private final ThreadPoolExecutor appends;
  private final ThreadPoolExecutor polls;
  private CountDownLatch caughtUp = new CountDownLatch(0);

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
  public void open(Runnable job) {
    opens.execute(job);
  }

  @Override
  public void append(Runnable job) {
    appends.execute(job);
  }

  @Override
  public void keepPace() {
    CountDownLatch earlier = caughtUp;
    caughtUp = new CountDownLatch(1);
    appends.execute(caughtUp::countDown);
    await(earlier, PACE_LIMIT);
  }

  @Override
  public void poll(Runnable job) {
    polls.execute(job);
  }

  @Override
  public void await(CountDownLatch latch, Duration limit) {
    try {
      latch.await(limit.toMillis(), MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public long now() {
    return NANOSECONDS.toMillis(System.nanoTime());
  }

  @Override
  public void close() {
    opens.shutdownNow();
    appends.shutdownNow();
    polls.shutdownNow();
  }
}
