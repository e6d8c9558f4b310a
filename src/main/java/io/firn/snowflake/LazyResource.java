package io.firn.snowflake;

import io.firn.common.Failure;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A connection or client that is opened on first use, and again after it was discarded. Only {@link
 * #get} takes the lock, so that closing never waits for a login that hangs.
 */
public final class LazyResource<T extends AutoCloseable> {
  private final String what;
  private final Supplier<T> open;
  private final AtomicReference<@Nullable T> current = new AtomicReference<>();
  private volatile boolean closed;

  public LazyResource(String what, Supplier<T> open) {
    this.what = what;
    this.open = open;
  }

  public synchronized T get() {
    T resource = current.get();
    if (resource == null && !closed) {
      resource = open.get();
      current.set(resource);
    }
    if (resource == null || closed) {
      close();
      throw Failure.tryLater("The " + what + " has been closed.");
    }
    return resource;
  }

  public boolean isCurrent(T resource) {
    return resource.equals(current.get());
  }

  /** Closes the resource without waiting, unless it has been replaced already. */
  public void discard(@Nullable T resource) {
    if (resource != null && current.compareAndSet(resource, null)) {
      Background.close(what, resource);
    }
  }

  public void close() {
    closed = true;
    discard(current.get());
  }
}
