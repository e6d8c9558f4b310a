package io.firn.snowflake;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.firn.common.Failure;
import io.firn.delivery.Channel;
import io.firn.snowflake.channel.StreamingService;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Work that leaves the caller's thread because, in an outage, one request can take minutes. */
public final class Background {
  private static final Logger log = LoggerFactory.getLogger(Background.class);
  private static final long LONGEST_POLL_MILLIS = 500;

  private Background() {}

  public static void close(String what, AutoCloseable resource) {
    start(
        "firn-close",
        () -> {
          try {
            resource.close();
          } catch (Exception e) {
            log.info("The {} did not close cleanly: {}", what, e.toString());
          }
        });
  }

  /** Polls the channels' status until none of them is waiting, or the limit has passed. */
  public static <C extends Channel> void awaitCommit(
      StreamingService service, List<C> channels, Predicate<C> waiting, Duration limit) {
    if (channels.isEmpty() || limit.isZero()) {
      return;
    }
    try {
      within(limit, () -> poll(service, channels, waiting));
    } catch (TimeoutException e) {
      log.debug("Rows are still uncommitted {} after a flush", limit);
    }
  }

  private static <C extends Channel> boolean poll(
      StreamingService service, List<C> channels, Predicate<C> waiting)
      throws InterruptedException {
    for (long pause = 20; ; pause = Math.min(pause * 2, LONGEST_POLL_MILLIS)) {
      List<Channel> left = List.copyOf(channels.stream().filter(waiting).toList());
      if (left.isEmpty()) {
        return true;
      }
      Thread.sleep(pause);
      service.status(left);
    }
  }

  /** Does the work on a thread of its own, which is interrupted and left behind at the limit. */
  public static <T> T within(Duration limit, Callable<T> work) throws TimeoutException {
    FutureTask<T> task = new FutureTask<>(work);
    start("firn-snowflake", task);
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

  private static void start(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    thread.start();
  }
}
