package io.firn.tools.emulator.channel;

import io.firn.tools.emulator.store.Store;
import java.io.IOException;
import java.sql.SQLException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits batches in order, after they have been acknowledged, as Snowflake does. Whatever has
 * queued up meanwhile shares the next transaction.
 */
public final class Committer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Committer.class);
  private static final long QUEUE_BYTES = 64 << 20;

  /** SQL that writes has to wait for a transaction, so each is kept short. */
  private static final long TRANSACTION_BYTES = 8 << 20;

  private final Store store;
  private final Thread thread = new Thread(this::run, "emulator-committer");
  private final Deque<PendingRows> queue = new ArrayDeque<>();
  private long queuedBytes;
  private boolean held;
  private boolean closed;

  public Committer(Store store) {
    this.store = store;
    thread.setDaemon(true);
  }

  public void start() {
    thread.start();
  }

  /**
   * Queues a batch whose row sequencers are each the next of its channel.
   *
   * @return for each part, SUCCESS or why the whole batch was turned away
   */
  public synchronized List<StatusCode> offer(PendingRows batch) throws InterruptedException {
    long deadline = System.nanoTime() + TimeUnit.SECONDS.toNanos(10);
    while (queuedBytes > QUEUE_BYTES && !held && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    List<StatusCode> codes = batch.parts().stream().map(this::check).toList();
    if (codes.stream().anyMatch(code -> code != StatusCode.SUCCESS)) {
      return codes.stream()
          .map(
              code ->
                  code == StatusCode.SUCCESS
                      ? StatusCode.ERR_OTHER_CHANNEL_IN_CHUNK_HAS_ISSUE
                      : code)
          .toList();
    }
    batch.parts().forEach(part -> part.writer().accept(part.rowSequencer()));
    queue.add(batch);
    queuedBytes += batch.bytes();
    notifyAll();
    return codes;
  }

  private StatusCode check(PendingRows.Part part) {
    if (!part.writer().isNext(part.rowSequencer())) {
      return StatusCode.ERR_CHANNEL_HAS_INVALID_ROW_SEQUENCER;
    }
    return queuedBytes > QUEUE_BYTES
        ? StatusCode.ERR_ENQUEUE_TABLE_CHUNK_QUEUE_FULL
        : StatusCode.SUCCESS;
  }

  public synchronized boolean hasUncommitted(ChannelWriter writer) {
    return queue.stream().anyMatch(batch -> batch.writer() == writer && batch.valid());
  }

  /** While held, batches are acknowledged until the queue is full, and none commits. */
  public synchronized void hold(boolean hold) {
    held = hold;
    notifyAll();
  }

  private void run() {
    try {
      for (List<PendingRows> batches = next(); !batches.isEmpty(); batches = next()) {
        remove(commit(batches));
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private int commit(List<PendingRows> batches) {
    try {
      return store.write(new ChannelCommit(store, batches)::apply);
    } catch (SQLException | IOException | RuntimeException | OutOfMemoryError e) {
      LOG.error("Cannot commit streamed rows; their channels must be reopened", e);
      batches.forEach(batch -> batch.invalidate(StatusCode.ERR_CHANNEL_MUST_BE_REOPENED));
      return batches.size();
    }
  }

  /** The head of the queue; empty once closed. */
  private synchronized List<PendingRows> next() throws InterruptedException {
    while (!closed && (held || queue.isEmpty())) {
      wait();
    }
    List<PendingRows> batches = new ArrayList<>();
    long bytes = 0;
    for (PendingRows batch : queue) {
      if (closed || bytes > TRANSACTION_BYTES) {
        break;
      }
      batches.add(batch);
      bytes += batch.bytes();
    }
    return batches;
  }

  private synchronized void remove(int count) {
    for (int i = 0; i < count; i++) {
      queuedBytes -= queue.remove().bytes();
    }
    notifyAll();
  }

  @Override
  public void close() {
    synchronized (this) {
      closed = true;
      notifyAll();
    }
    try {
      thread.join();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
