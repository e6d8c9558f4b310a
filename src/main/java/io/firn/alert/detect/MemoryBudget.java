package io.firn.alert.detect;

import java.util.HashMap;
import java.util.Map;

/**
 * The heap that windows may take, shared by the detectors of a worker. Each may have an equal
 * share, and beyond that whatever the others leave unused.
 */
public final class MemoryBudget {
  public static final MemoryBudget WORKER = new MemoryBudget(Runtime.getRuntime().maxMemory() / 3);

  private final long limit;
  private final Map<Object, Long> used = new HashMap<>();

  public MemoryBudget(long limit) {
    this.limit = limit;
  }

  /** Records what a detector uses, and returns what it may use. */
  synchronized long report(Object detector, long bytes) {
    used.put(detector, bytes);
    long others = used.values().stream().mapToLong(Long::longValue).sum() - bytes;
    return Math.max(limit / used.size(), limit - others);
  }

  synchronized void release(Object detector) {
    used.remove(detector);
  }
}
