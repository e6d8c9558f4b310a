package io.firn.delivery;

import io.firn.common.ElementOffset;
import io.firn.common.Failure;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CountDownLatch;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Appends batches to their channels, and follows them until Snowflake has committed them. */
final class BatchSender {
  private static final Logger log = LoggerFactory.getLogger(BatchSender.class);

  private static final long STATUS_INTERVAL_MILLIS = 1000;
  private static final long URGENT_INTERVAL_MILLIS = 200;

  /** On the high-performance service each table takes a request, so many tables are less urgent. */
  private static final long URGENT_MILLIS_PER_TABLE = 10;

  private static final Duration FLUSH_LIMIT = Duration.ofSeconds(10);

  /**
   * A Snowflake that keeps up commits something this often, and any row this long after its lag.
   */
  private static final long HEALTHY_COMMIT_GAP_MILLIS = 2000;

  private static final long HEALTHY_COMMIT_DELAY_MILLIS = 10_000;

  private final DeliveryDependencies dependencies;
  private final IoThreads io;
  private final ChannelOpener opener;
  private boolean polling;
  private boolean flushing;
  private boolean appendedSinceWait;
  private long polledAt;
  private long lastCommitAt;
  private long flushDueAt = Long.MIN_VALUE;
  private long bytesSinceFlush;

  BatchSender(DeliveryDependencies dependencies, IoThreads io, ChannelOpener opener) {
    this.dependencies = dependencies;
    this.io = io;
    this.opener = opener;
    polledAt = io.now();
    lastCommitAt = io.now();
  }

  /** Appends the batches that may go now. */
  void send(ChannelState state) {
    for (Batch batch = state.nextToSend(); batch != null; batch = state.nextToSend()) {
      append(state, Objects.requireNonNull(state.session()), batch);
    }
  }

  private void append(ChannelState state, ChannelSession session, Batch batch) {
    batch.sent(io.now());
    bytesSinceFlush += batch.bytes();
    appendedSinceWait = true;
    io.append(
        () -> {
          try {
            Map<ElementOffset, String> refused = session.append(batch);
            if (!refused.isEmpty()) {
              io.onTaskThread(
                  () -> {
                    state.refuse(refused);
                    String reason = "The client refused " + refused.size() + " row(s)";
                    opener.fail(state, session, Failure.tryLater(reason));
                  });
            }
          } catch (RuntimeException | Error e) {
            io.onTaskThread(() -> opener.fail(state, session, IoThreads.retriableOrThrow(e)));
          }
        });
  }

  /** Keeps the task thread from running far ahead of the append thread. */
  void awaitEarlierAppends() {
    if (appendedSinceWait) {
      appendedSinceWait = false;
      io.awaitEarlierAppends();
    }
  }

  /** Reopens a channel whose rows have waited too long. No error need ever announce that. */
  void checkStall(ChannelState state, long now) {
    long waited = state.awaitedSnowflakeMillis(now);
    if (waited > dependencies.stallMillis()) {
      String reason =
          "Rows have been uncommitted for %d s (%s)"
              .formatted(waited / 1000, DeliverySettings.STALL_TIMEOUT);
      opener.fail(state, Objects.requireNonNull(state.session()), Failure.tryLater(reason));
    }
  }

  /** Whether Snowflake commits at a healthy pace, given the age of the task's oldest row. */
  boolean keepingUp(long oldestRowAge, long now) {
    return Math.min(oldestRowAge, now - lastCommitAt) <= HEALTHY_COMMIT_GAP_MILLIS
        && oldestRowAge <= dependencies.flushLag().toMillis() + HEALTHY_COMMIT_DELAY_MILLIS;
  }

  /**
   * Flushes early, and asks for the channels' tokens, if either is due.
   *
   * @param states those that are waiting for Snowflake to commit
   */
  void pollStatus(List<ChannelState> states, boolean bufferHalfFull, long bufferLimit, long now) {
    // Failures that come more often than the flush lag would otherwise let nothing commit.
    boolean failing = states.stream().anyMatch(ChannelState::isFailing);
    if (!flushing && now >= flushDueAt) {
      if (failing) {
        flush(FLUSH_LIMIT);
      } else if (bufferHalfFull && bytesSinceFlush >= bufferLimit / 3) {
        // No waiting, so that the next third can leave while this one commits.
        flush(Duration.ZERO);
      }
    }
    if (polling || !statusIsDue(states, bufferHalfFull || failing, now - polledAt)) {
      return;
    }
    List<ChannelSession> sessions =
        states.stream().map(state -> Objects.requireNonNull(state.session())).toList();
    List<Channel> channels = sessions.stream().map(session -> session.channel).toList();
    polling = true;
    polledAt = now;
    io.call(
        io::poll,
        () -> dependencies.channels().status(channels),
        statuses -> {
          polling = false;
          for (int i = 0; i < states.size(); i++) {
            update(states.get(i), sessions.get(i), statuses.get(i));
          }
        },
        failure -> {
          polling = false;
          log.warn(
              "Could not read the channels' status, and will ask again: {}", failure.getMessage());
        });
  }

  private static boolean statusIsDue(List<ChannelState> states, boolean urgent, long waited) {
    if (waited >= STATUS_INTERVAL_MILLIS) {
      return true;
    } else if (!urgent || waited < URGENT_INTERVAL_MILLIS) {
      return false;
    }
    long tables = states.stream().map(state -> state.key.table()).distinct().count();
    return waited >= tables * URGENT_MILLIS_PER_TABLE;
  }

  private void update(ChannelState state, ChannelSession session, Channel.Status status) {
    if (state.session() != session) {
      return;
    }
    Failure failure = status.failure();
    if (failure != null) {
      opener.fail(state, session, IoThreads.retriableOrThrow(failure));
      return;
    }
    OffsetToken token = OffsetToken.parse(status.token(), session.channel.name());
    if (token.offset() > state.lastSent()) {
      opener.fail(
          state,
          session,
          new Failure(Failure.Kind.CHANNEL_TAKEN, "Another writer has moved the token", null));
      return;
    }
    opener.reportSkippedRows(state, status, false);
    if (state.commitThrough(token)) {
      lastCommitAt = io.now();
    }
  }

  private void flush(Duration limit) {
    flushing = true;
    bytesSinceFlush = 0;
    io.call(
        this::afterQueuedAppends,
        () -> {
          dependencies.channels().flush(limit);
          return io.now();
        },
        flushedAt -> {
          flushing = false;
          // Ask for the tokens at once, and let them arrive before deciding on another flush.
          polledAt = flushedAt - STATUS_INTERVAL_MILLIS;
          flushDueAt = io.now() + URGENT_INTERVAL_MILLIS;
        },
        failure -> {
          flushing = false;
          flushDueAt = io.now() + STATUS_INTERVAL_MILLIS;
          log.debug(
              "A flush failed; the channels' status will tell which must be reopened", failure);
        });
  }

  private void afterQueuedAppends(Runnable job) {
    io.append(() -> io.poll(job));
  }

  /** Whether an answer that frees memory is on its way. */
  boolean busy() {
    return polling || flushing;
  }

  /**
   * Flushes the rows of partitions that are leaving, within the limit. Exactly-once does not need
   * this; it only spares the next owner repeated work.
   */
  void flushBeforeClose(Collection<PartitionState> leaving, Duration limit) {
    List<ChannelState> states =
        leaving.stream().flatMap(partition -> partition.channels().stream()).toList();
    states.forEach(this::send);
    if (states.stream().noneMatch(ChannelState::awaitsSnowflake)) {
      return;
    }
    CountDownLatch done = new CountDownLatch(1);
    afterQueuedAppends(
        () -> {
          try {
            dependencies.channels().flush(limit);
          } catch (RuntimeException e) {
            log.info("Leaving uncommitted rows to the partitions' next owner: {}", e.getMessage());
          } finally {
            done.countDown();
          }
        });
    io.await(done, limit);
  }
}
