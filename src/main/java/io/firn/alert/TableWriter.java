package io.firn.alert;

import io.firn.common.Failure;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes alerts to the table, one statement at a time. Whatever gathers during one goes into the
 * next, so a lone alert leaves at once and a storm in batches. Guarded by the desk.
 */
final class TableWriter {
  private static final Logger LOG = LoggerFactory.getLogger(TableWriter.class);
  private static final long MAX_QUEUED_BYTES = 32 << 20;

  /** Snowflake cannot retry a statement that comes to a megabyte with its parameters. */
  private static final int MAX_BATCH_BYTES = 950_000;

  final Backlog backlog = new Backlog();

  private final AlertStore store;
  private final Desk desk;
  private final int limit;
  private boolean prepared;
  private boolean running;
  private int failures;
  private long dueAt = Long.MIN_VALUE;

  TableWriter(AlertStore store, Desk desk, int limit) {
    this.store = store;
    this.desk = desk;
    this.limit = limit;
  }

  boolean hasRoom() {
    return backlog.isUnder(limit, MAX_QUEUED_BYTES);
  }

  /** Whether there is room for enough alerts to be worth a seek. */
  boolean hasPlentyOfRoom() {
    return failures == 0 && backlog.isUnder((limit + 1) / 2, MAX_QUEUED_BYTES / 2);
  }

  /** Whether it is writing, or will be by that time. */
  boolean worksBy(long time) {
    return running || (backlog.size() > 0 && dueAt <= time);
  }

  void pump(long now) {
    if (running || now < dueAt) {
      return;
    }
    Deque<Backlog.Item> batch = takeBatch();
    if (batch.isEmpty() && prepared) {
      return;
    }
    // MERGE inserts every copy that its source holds.
    Map<String, Alert> alerts = new LinkedHashMap<>();
    batch.forEach(item -> alerts.putIfAbsent(item.letter().alert.id(), item.letter().alert));
    boolean prepare = !prepared;
    running = true;
    desk.start(
        () -> {
          try {
            if (prepare) {
              store.prepare();
            }
            if (!alerts.isEmpty()) {
              store.write(List.copyOf(alerts.values()));
            }
            return () -> succeeded(batch);
          } catch (RuntimeException e) {
            return () -> failed(batch, e);
          }
        });
  }

  private Deque<Backlog.Item> takeBatch() {
    Deque<Backlog.Item> batch = new ArrayDeque<>();
    long bytes = 0;
    for (Backlog.Item item = backlog.take(); item != null; item = backlog.take()) {
      bytes += item.letter().alert.bytes();
      if (bytes > MAX_BATCH_BYTES && !batch.isEmpty()) {
        backlog.putBack(item);
        break;
      }
      batch.add(item);
    }
    return batch;
  }

  private void succeeded(Deque<Backlog.Item> batch) {
    if (failures > 0 && !batch.isEmpty()) {
      LOG.info("The alerts table is being written again");
    }
    running = false;
    prepared = true;
    failures = 0;
    batch.forEach(backlog::settle);
    desk.written.addAndGet(batch.size());
  }

  private void failed(Deque<Backlog.Item> batch, RuntimeException error) {
    running = false;
    prepared = false;
    batch.descendingIterator().forEachRemaining(backlog::putBack);
    desk.writeFailures.incrementAndGet();
    if (error instanceof Failure failure && failure.kind() == Failure.Kind.FATAL) {
      dueAt = Long.MAX_VALUE;
      throw failure;
    }
    long wait = Desk.backoffMillis(++failures);
    dueAt = desk.now() + wait;
    LOG.warn(
        "Cannot write to the alerts table, and will try again in {} ms. Rows keep flowing, and no alert is lost: {}",
        wait,
        error.getMessage());
  }
}
