package io.firn.alert;

import io.firn.common.Failure;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The heap that windows take, across a worker's tasks. Forgetting records when it runs short would
 * make alerts depend on what else the worker runs. So a task fails instead, and loses nothing.
 */
final class Heap {
  static final Heap WORKER = new Heap(Runtime.getRuntime().maxMemory() / 3 * 2);

  private final long limit;
  private final AtomicLong used = new AtomicLong();

  Heap(long limit) {
    this.limit = limit;
  }

  /** Throws a fatal Failure if this is growth past the limit. The change counts all the same. */
  void change(long bytes) {
    if (bytes != 0 && used.addAndGet(bytes) > limit && bytes > 0) {
      throw Failure.fatal(
          "Alert windows take over %d MB, two thirds of this worker's heap. Give it more heap, add workers, narrow the rules, or lower %s."
              .formatted(limit >> 20, AlertSettings.MAX_RECORDS));
    }
  }
}
