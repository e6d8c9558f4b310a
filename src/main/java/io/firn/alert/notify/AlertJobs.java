package io.firn.alert.notify;

import io.firn.common.Backoff;
import io.firn.common.Failure;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs one task's blocking calls. Its monitor guards all the state in this package, and is never
 * held during such a call.
 */
final class AlertJobs {
  static final Backoff BACKOFF = new Backoff(500, 30_000);

  private final Executor executor;
  private final LongSupplier clock;
  private final Runnable afterEachJob;
  private volatile @Nullable Failure fatal;

  AlertJobs(Executor executor, LongSupplier clock, Runnable afterEachJob) {
    this.executor = executor;
    this.clock = clock;
    this.afterEachJob = afterEachJob;
  }

  long now() {
    return clock.getAsLong();
  }

  /**
   * Makes the call in the background, and then runs what it returns under the monitor. Whatever
   * either throws fails the task.
   */
  void start(Supplier<Runnable> call) {
    executor.execute(
        () -> {
          try {
            Runnable outcome = call.get();
            synchronized (this) {
              outcome.run();
              afterEachJob.run();
            }
          } catch (Failure e) {
            fatal = e;
          } catch (RuntimeException | Error e) {
            fatal = new Failure(Failure.Kind.FATAL, "A job of alerting died: " + e, e);
          }
        });
  }

  void throwIfFailed() {
    Failure failure = fatal;
    if (failure != null) {
      throw failure;
    }
  }
}
