package io.firn.delivery;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.function.LongSupplier;

/** Background threads as queues that the test runs a job at a time, in any order they could. */
public final class SteppedIoThreads extends IoThreads {
  private final Random random;
  private final LongSupplier clock;
  private final Deque<Runnable> inOrder = new ArrayDeque<>();
  private final List<Runnable> anyOrder = new ArrayList<>();
  private List<Runnable> opens = anyOrder;

  SteppedIoThreads(Random random, LongSupplier clock) {
    super("stepped");
    this.random = random;
    this.clock = clock;
  }

  /** Runs one job, and returns false if there was none. */
  public boolean step() {
    if (!inOrder.isEmpty() && (anyOrder.isEmpty() || random.nextBoolean())) {
      inOrder.remove().run();
    } else if (!anyOrder.isEmpty()) {
      anyOrder.remove(random.nextInt(anyOrder.size())).run();
    } else {
      return false;
    }
    return true;
  }

  public void runAll() {
    while (step()) {}
  }

  /** Holds back the opens from now on, until the result is run. */
  Runnable delayOpens() {
    List<Runnable> held = new ArrayList<>();
    opens = held;
    return () -> {
      anyOrder.addAll(held);
      opens = anyOrder;
    };
  }

  @Override
  void open(Runnable job) {
    opens.add(job);
  }

  @Override
  void append(Runnable job) {
    inOrder.add(job);
  }

  /** As if the wait had timed out, which it always may. */
  @Override
  void awaitEarlierAppends() {}

  @Override
  void poll(Runnable job) {
    anyOrder.add(job);
  }

  /** Whether a wait may time out with jobs still queued. */
  public boolean impatient;

  @Override
  void await(CountDownLatch latch, Duration limit) {
    while (latch.getCount() > 0 && !(impatient && random.nextInt(8) == 0) && step()) {}
  }

  @Override
  long now() {
    return clock.getAsLong();
  }

  @Override
  public void close() {}
}
