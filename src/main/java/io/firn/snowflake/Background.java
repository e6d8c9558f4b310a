package io.firn.snowflake;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.firn.common.Failure;
import io.firn.common.Threads;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Work that leaves the caller's thread because, in an outage, one request can take minutes. */
public final class Background {
  private static final Logger log = LoggerFactory.getLogger(Background.class);

  private Background() {}

  /** Closes the resource without waiting for it. */
  public static void close(String what, AutoCloseable resource) {
    Runnable close =
        () -> {
          try {
            resource.close();
          } catch (Exception e) {
            log.info("The {} did not close cleanly: {}", what, e.toString());
          }
        };
    Threads.daemon("firn-close", close).start();
  }

  /** Does the work on a thread of its own, and interrupts and abandons it at the limit. */
  public static <T> T within(Duration limit, Callable<T> work) throws TimeoutException {
    FutureTask<T> task = new FutureTask<>(work);
    Threads.daemon("firn-snowflake", task).start();
    try {
      return task.get(limit.toMillis(), MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Failure.tryLater("Interrupted while waiting for Snowflake.");
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
    } finally {
      task.cancel(true);
    }
  }
}
