package io.firn.delivery;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.firn.common.Failure;
import io.firn.common.Threads;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Makes the calls that wait for Snowflake on other threads, and brings their results back to the
 * task thread. The threads are daemons that end when idle. Tests override them and the clock, to
 * step both.
 */
class IoThreads implements AutoCloseable {
  /** Short, since matching waits too. Slower appends fill the buffer, which pauses the rows. */
  private static final Duration APPEND_WAIT = Duration.ofMillis(50);

  /** Waiting for an append that hangs would only hold matching to twenty puts a second. */
  private static final int TIMEOUTS_WHEN_HUNG = 10;

  private final ExecutorService opens;
  private final ExecutorService appends;
  private final ExecutorService polls;
  private CountDownLatch caughtUp = new CountDownLatch(0);
  private int timeoutsInARow;
  private final Queue<Runnable> callbacks = new ConcurrentLinkedQueue<>();

  IoThreads(String task) {
    opens = Threads.pool("firn-open-" + task, 16);
    appends = Threads.pool("firn-append-" + task, 1);
    // One status call, one check on the topics, one early flush and one flush at close.
    polls = Threads.pool("firn-poll-" + task, 4);
  }

  /** Runs opens and DDL, several at a time. */
  void open(Runnable job) {
    opens.execute(job);
  }

  /** Runs appends one at a time, in the order given. */
  void append(Runnable job) {
    appends.execute(job);
  }

  /** Runs status calls, checks and flushes, which must not queue behind hundreds of opens. */
  void poll(Runnable job) {
    polls.execute(job);
  }

  /**
   * Waits a moment for the appends that were queued before the last call of this method. Rows that
   * wait in a long queue leave the CPU's cache, and the garbage collector copies them.
   */
  void awaitEarlierAppends() {
    CountDownLatch earlier = caughtUp;
    caughtUp = new CountDownLatch(1);
    appends.execute(caughtUp::countDown);
    await(earlier, timeoutsInARow < TIMEOUTS_WHEN_HUNG ? APPEND_WAIT : Duration.ZERO);
    timeoutsInARow = earlier.getCount() == 0 ? 0 : timeoutsInARow + 1;
  }

  /** Blocks until the latch opens or the limit passes. */
  void await(CountDownLatch latch, Duration limit) {
    try {
      latch.await(limit.toMillis(), MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Milliseconds on a clock that never jumps. It may be negative. */
  long now() {
    return NANOSECONDS.toMillis(System.nanoTime());
  }

  @Override
  public void close() {
    opens.shutdownNow();
    appends.shutdownNow();
    polls.shutdownNow();
  }

  /**
   * Runs the call on the executor, and later one of the callbacks on the task thread. Only a
   * retriable failure goes to {@code failed}; any other fails the task.
   */
  <T> void call(Executor executor, Supplier<T> call, Consumer<T> done, Consumer<Failure> failed) {
    executor.execute(
        () -> {
          try {
            T result = call.get();
            onTaskThread(() -> done.accept(result));
          } catch (RuntimeException | Error e) {
            onTaskThread(() -> failed.accept(retriableOrThrow(e)));
          }
        });
  }

  void onTaskThread(Runnable callback) {
    callbacks.add(callback);
  }

  /** Runs the callbacks that are waiting, and returns whether there were any. */
  boolean runCallbacks() {
    boolean any = !callbacks.isEmpty();
    for (Runnable callback = callbacks.poll(); callback != null; callback = callbacks.poll()) {
      callback.run();
    }
    return any;
  }

  static Failure retriableOrThrow(Throwable error) {
    if (!(error instanceof Failure failure)) {
      throw Failure.fatal("Unexpected error: " + error, error);
    }
    if (failure.kind() == Failure.Kind.FATAL) {
      throw failure;
    }
    return failure;
  }
}
