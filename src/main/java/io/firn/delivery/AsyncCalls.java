package io.firn.delivery;

import io.firn.common.Failure;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Runs blocking work elsewhere and brings its outcome back to the task thread. */
final class AsyncCalls {
  private final Queue<Runnable> outcomes = new ConcurrentLinkedQueue<>();

  /** Only a failure that may pass goes to {@code failed}; any other fails the task. */
  <T> void run(Executor where, Supplier<T> work, Consumer<T> done, Consumer<Failure> failed) {
    where.execute(
        () -> {
          try {
            T result = work.get();
            post(() -> done.accept(result));
          } catch (RuntimeException | Error e) {
            post(() -> failed.accept(retriable(e)));
          }
        });
  }

  /** Returns the failure if it may pass, and otherwise throws it. */
  static Failure retriable(Throwable error) {
    if (!(error instanceof Failure failure)) {
      throw new Failure(Failure.Kind.FATAL, "Unexpected error: " + error, error);
    }
    if (failure.kind() == Failure.Kind.FATAL) {
      throw failure;
    }
    return failure;
  }

  /** Queues an action for the task thread. */
  void post(Runnable outcome) {
    outcomes.add(outcome);
  }

  /** Acts on the outcomes that have arrived, and returns whether there were any. */
  boolean collect() {
    boolean any = !outcomes.isEmpty();
    for (Runnable outcome = outcomes.poll(); outcome != null; outcome = outcomes.poll()) {
      outcome.run();
    }
    return any;
  }
}
