package io.firn.delivery;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;

/** The threads that wait on Snowflake, so that the task thread need not, and their clock. */
interface IoThreads extends AutoCloseable {
  /** Runs opens and DDL, several at a time. */
  void open(Runnable job);

  /** Runs jobs one at a time, in the order given. */
  void append(Runnable job);

  /**
   * Waits a moment for the appends that were queued before the last call. Rows that wait in a long
   * queue leave the CPU's cache, and the collector copies them.
   */
  void keepPace();

  /** Runs status calls and flushes, which must not queue behind hundreds of opens. */
  void poll(Runnable job);

  /** Blocks until the latch opens or the limit passes. */
  void await(CountDownLatch latch, Duration limit);

  /** Milliseconds on a clock that never jumps. */
  long now();

  @Override
  void close();
}
