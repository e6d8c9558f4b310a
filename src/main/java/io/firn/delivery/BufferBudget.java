package io.firn.delivery;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The heap that all of a worker's tasks may fill with uncommitted rows. Thread-safe.
 *
 * <p>Each task gets an equal share, and a row counts once for each copy that its service makes. Of
 * a 1,024 MB heap the budget is 341 MB, so each of six classic tasks, with six copies of a row, may
 * buffer 9 MB.
 */
final class BufferBudget {
  /** Alert windows may take another third, and the last is for Connect and its consumers. */
  static final BufferBudget WORKER = new BufferBudget(Runtime.getRuntime().maxMemory());

  /** More than this makes a task no faster. */
  private static final long MAX_TASK_BYTES = 256L << 20;

  private final long heap;
  private final Set<Share> shares = ConcurrentHashMap.newKeySet();

  BufferBudget(long heap) {
    this.heap = heap;
  }

  /**
   * Adds a task, which must close its share when it stops.
   *
   * @param fixedLimit the user's limit for the task, or 0 for a share of the budget
   */
  Share join(long fixedLimit, int copiesPerRow) {
    Share share = new Share(fixedLimit, copiesPerRow);
    shares.add(share);
    return share;
  }

  /** One task's part of the budget. */
  final class Share {
    private final long fixedLimit;
    private final int copiesPerRow;
    private volatile long heapInUse;

    private Share(long fixedLimit, int copiesPerRow) {
      this.fixedLimit = fixedLimit;
      this.copiesPerRow = copiesPerRow;
    }

    /** Takes the bytes of rows that the task now buffers, and returns how many it may. */
    long limit(long buffered) {
      heapInUse = buffered * copiesPerRow;
      if (fixedLimit > 0) {
        return fixedLimit;
      }
      long budget = heap / 3;
      long equalShare = budget / Math.max(1, shares.size());
      long unused = budget;
      for (Share other : shares) {
        unused -= other == this ? 0 : other.heapInUse;
      }
      // Tasks that filled larger shares before this one joined keep them while Snowflake is down.
      // This one then gets what is left, but never so little that it cannot load.
      long allowed = Math.max(equalShare / 8, Math.min(equalShare, unused));
      return Math.min(allowed / copiesPerRow, Math.min(heap / 16, MAX_TASK_BYTES));
    }

    void close() {
      shares.remove(this);
    }
  }
}
