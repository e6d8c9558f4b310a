package io.firn.delivery;

import io.firn.common.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Hands batches to their channels and follows them until Snowflake has committed them. */
final class BatchSender {
  private static final Logger log = LoggerFactory.getLogger(BatchSender.class);

  private static final long STATUS_INTERVAL_MILLIS = 1000;
  private static final long HURRIED_INTERVAL_MILLIS = 200;
  private static final Duration FLUSH_LIMIT = Duration.ofSeconds(10);

  /**
   * With the wait for alerts, this keeps within the five seconds that Connect gives a task to stop.
   */
  private static final Duration CLOSE_LIMIT = Duration.ofMillis(2500);

  private final DeliveryDependencies sink;
  private final IoThreads workers;
  private final AsyncCalls jobs;
  private final ChannelOpener recovery;
  private boolean polling;
  private boolean flushing;
  private long polledAt;
  private long flushDueAt = Long.MIN_VALUE;
  private long bytesSinceFlush;

  BatchSender(
      DeliveryDependencies sink, IoThreads workers, AsyncCalls jobs, ChannelOpener recovery) {
    this.sink = sink;
    this.workers = workers;
    this.jobs = jobs;
    this.recovery = recovery;
    polledAt = workers.now();
  }

  void send(ChannelState lane) {
    ChannelSession writer = lane.writer();
    if (writer == null) {
      return;
    }
    for (Batch batch = lane.nextToSend(); batch != null; batch = lane.nextToSend()) {
      append(lane, writer, batch);
    }
  }

  private void append(ChannelState lane, ChannelSession writer, Batch batch) {
    bytesSinceFlush += batch.bytes();
    workers.append(
        () -> {
          try {
            Map<Long, String> refused = writer.append(batch);
            if (!refused.isEmpty()) {
              jobs.post(
                  () -> {
                    lane.refuse(refused);
                    recovery.fail(
                        lane,
                        writer,
                        Failure.tryLater("The client refused " + refused.size() + " row(s)"));
                  });
            }
          } catch (RuntimeException | Error e) {
            jobs.post(() -> recovery.fail(lane, writer, AsyncCalls.retriable(e)));
          }
        });
  }

  /** Recovers a lane whose rows have waited too long, which no error may ever announce. */
  void checkStall(ChannelState lane, long now) {
    ChannelSession writer = lane.writer();
    if (writer != null && lane.oldestAt() < now - sink.patienceMillis()) {
      recovery.fail(
          lane,
          writer,
          Failure.tryLater(
              "Rows have been uncommitted for %d s (%s)"
                  .formatted((now - lane.oldestAt()) / 1000, DeliverySettings.STALL_TIMEOUT)));
    }
  }

  /**
   * Asks for the status of the lanes, if that is due.
   *
   * @param lanes those that are open and have uncommitted rows
   * @param crowded whether half of the buffer is in use
   */
  void follow(List<ChannelState> lanes, boolean crowded, long now) {
    // Faults that come more often than the flush lag would otherwise let nothing commit.
    boolean troubled = lanes.stream().anyMatch(lane -> lane.trouble.any());
    if (!flushing && now >= flushDueAt) {
      if (troubled) {
        flush(FLUSH_LIMIT);
      } else if (crowded && bytesSinceFlush >= sink.settings().bufferBytes() / 3) {
        // No waiting, so that the next third can leave while this one commits.
        flush(Duration.ZERO);
      }
    }
    boolean hurry = crowded || troubled;
    if (polling || now - polledAt < (hurry ? HURRIED_INTERVAL_MILLIS : STATUS_INTERVAL_MILLIS)) {
      return;
    }
    List<ChannelSession> writers = new ArrayList<>();
    for (ChannelState lane : lanes) {
      writers.add(Objects.requireNonNull(lane.writer()));
    }
    List<Channel> channels = writers.stream().map(writer -> writer.channel).toList();
    polling = true;
    polledAt = now;
    jobs.run(
        workers::poll,
        () -> sink.channels().status(channels),
        statuses -> {
          polling = false;
          for (int i = 0; i < lanes.size(); i++) {
            update(lanes.get(i), writers.get(i), statuses.get(i));
          }
        },
        failure -> {
          polling = false;
          log.warn(
              "Could not read the channels' status, and will ask again: {}", failure.getMessage());
        });
  }

  private void update(ChannelState lane, ChannelSession writer, Channel.Status status) {
    if (lane.writer() != writer) {
      return;
    }
    Failure failure = status.failure();
    if (failure != null) {
      recovery.fail(lane, writer, AsyncCalls.retriable(failure));
      return;
    }
    OffsetToken token = OffsetToken.parse(status.token(), writer.channel.name());
    if (token.offset() > lane.written()) {
      recovery.fail(
          lane,
          writer,
          new Failure(Failure.Kind.CHANNEL_TAKEN, "Another writer has moved the token", null));
      return;
    }
    recovery.countSkipped(lane, status);
    lane.commit(token);
  }

  private void flush(Duration limit) {
    flushing = true;
    bytesSinceFlush = 0;
    jobs.run(
        job -> workers.append(() -> workers.poll(job)),
        () -> {
          sink.channels().flush(limit);
          return workers.now();
        },
        flushedAt -> {
          flushing = false;
          // Ask for the tokens at once, and give them time to arrive before judging the buffer
          // again.
          polledAt = flushedAt - STATUS_INTERVAL_MILLIS;
          flushDueAt = workers.now() + HURRIED_INTERVAL_MILLIS;
        },
        failure -> {
          flushing = false;
          flushDueAt = workers.now() + STATUS_INTERVAL_MILLIS;
          log.debug(
              "A flush failed; the channels' status will tell which must be reopened", failure);
        });
  }

  /** Whether an answer that frees memory is on its way. */
  boolean busy() {
    return polling || flushing;
  }

  /**
   * For partitions that are leaving: flushes their rows and writes their bookmarks, within a limit.
   * Neither is needed for exactly-once; they only spare the next owner repeated work.
   */
  void finish(Collection<PartitionState> partitions) {
    boolean uncommitted = false;
    for (PartitionState partition : partitions) {
      for (ChannelState lane : partition.lanes.values()) {
        send(lane);
        uncommitted |= lane.hasUncommitted() && lane.writer() != null;
      }
    }
    CountDownLatch done = new CountDownLatch(uncommitted ? 1 : 0);
    if (uncommitted) {
      workers.append(() -> workers.poll(attempt(() -> sink.channels().flush(CLOSE_LIMIT), done)));
    }
    workers.await(done, CLOSE_LIMIT);
  }

  private static Runnable attempt(Runnable work, CountDownLatch done) {
    return () -> {
      try {
        work.run();
      } catch (Failure e) {
        log.info("Leaving unfinished work to the partitions' next owner: {}", e.getMessage());
      } finally {
        done.countDown();
      }
    };
  }
}
