package io.firn.alert;

import io.firn.common.Failure;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * What the task thread and the background jobs share. Its monitor guards every queue, and is never
 * held during I/O.
 */
final class Desk {
  final AtomicLong written = new AtomicLong();
  final AtomicLong writeFailures = new AtomicLong();
  final AtomicLong contextFailures = new AtomicLong();
  final AtomicLong sent = new AtomicLong();
  final AtomicLong sendFailures = new AtomicLong();
  final AtomicLong heldBack = new AtomicLong();

  private final Executor jobs;
  private final LongSupplier clock;
  private Runnable afterEachJob = () -> {};
  private volatile @Nullable Failure fatal;

  Desk(Executor jobs, LongSupplier clock) {
    this.jobs = jobs;
    this.clock = clock;
  }

  long now() {
    return clock.getAsLong();
  }

  synchronized void afterEachJob(Runnable action) {
    afterEachJob = action;
  }

  /** Runs the I/O in the background, and then, under the monitor, what it returns. */
  void start(Supplier<Runnable> io) {
    jobs.execute(
        () -> {
          try {
            Runnable outcome = io.get();
            synchronized (this) {
              outcome.run();
              afterEachJob.run();
              notifyAll();
            }
          } catch (Failure e) {
            fatal = e;
          } catch (RuntimeException | Error e) {
            fatal = new Failure(Failure.Kind.FATAL, "A job of alerting died: " + e, e);
          }
        });
  }

  /** Why a job gave up, which the task must not outlive in silence. */
  @Nullable Failure fatal() {
    return fatal;
  }

  /** Doubles from half a second up to half a minute. */
  static long backoffMillis(int failures) {
    return Math.min(30_000, 250L << Math.min(failures, 7));
  }
}
