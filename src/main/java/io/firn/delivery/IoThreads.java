package io.firn.delivery;

import io.firn.common.Failure;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Makes the calls that wait for Snowflake on other threads, and brings their results back to the
 * task thread. A subclass supplies the threads and the clock, so that tests can step both.
 */
abstract class IoThreads implements AutoCloseable {
  private final Queue<Runnable> callbacks = new ConcurrentLinkedQueue<>();

  /** Runs opens and DDL, several at a time. */
  abstract void open(Runnable job);

  /** Runs appends one at a time, in the order given. */
  abstract void append(Runnable job);

  /** Runs status calls and flushes, which must not queue behind hundreds of opens. */
  abstract void poll(Runnable job);

  /**
   * Waits a moment for the appends that were queued before the last call of this method. Rows that
   * wait in a long queue leave the CPU's cache, and the garbage collector copies them.
   */
  abstract void awaitEarlierAppends();

  /** Blocks until the latch opens or the limit passes. */
  abstract void await(CountDownLatch latch, Duration limit);

  /** Milliseconds on a clock that never jumps. It may be negative. */
  abstract long now();

  @Override
  public abstract void close();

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
      throw new Failure(Failure.Kind.FATAL, "Unexpected error: " + error, error);
    }
    if (failure.kind() == Failure.Kind.FATAL) {
      throw failure;
    }
    return failure;
  }
}
