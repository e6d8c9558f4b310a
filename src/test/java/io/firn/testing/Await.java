package io.firn.testing;

import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.Callable;

/** Waits for a condition, with a deadline that a loaded machine still meets. */
public final class Await {
  private static final Duration DEADLINE = Duration.ofMinutes(4);

  private Await() {}

  public static void until(String what, Callable<Boolean> condition) {
    equal(what, true, condition);
  }

  /** An exception counts as "not yet". An {@link AssertionError} ends the wait. */
  public static <T> void equal(String what, T expected, Callable<T> actual) {
    long start = System.nanoTime();
    while (true) {
      Object last;
      try {
        last = actual.call();
      } catch (Exception e) {
        last = e;
      }
      if (Objects.equals(last, expected)) {
        return;
      }
      if (System.nanoTime() - start > DEADLINE.toNanos()) {
        throw new AssertionError(
            "Gave up waiting for %s: expected %s, last saw %s".formatted(what, expected, last),
            last instanceof Exception cause ? cause : null);
      }
      try {
        Thread.sleep(150);
      } catch (InterruptedException e) {
        Thread.currentThread().interrupt();
        throw new AssertionError("Interrupted while waiting for " + what, e);
      }
    }
  }
}
