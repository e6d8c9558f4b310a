package io.firn.delivery;

import io.firn.common.Failure;
import io.firn.delivery.ChannelState.State;
import io.firn.schema.TableShape;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens channels, and reopens them after a failure. Every recovery is a reopening and a rewind. */
final class ChannelOpener {
  private static final Logger log = LoggerFactory.getLogger(ChannelOpener.class);

  /**
   * A task that wakes after losing its partitions takes a channel once or twice, never this often.
   */
  private static final int TAKEOVERS_TO_REPORT = 3;

  private static final int TAKEOVERS_TO_FAIL = 10;

  private record Opened(@Nullable Channel channel, TableShape shape, OffsetToken bookmark) {}

  private final DeliveryDependencies sink;
  private final IoThreads workers;
  private final AsyncCalls jobs;

  ChannelOpener(DeliveryDependencies sink, IoThreads workers, AsyncCalls jobs) {
    this.sink = sink;
    this.workers = workers;
    this.jobs = jobs;
  }

  void open(ChannelState lane) {
    lane.state = State.OPENING;
    TableShape blank = sink.layout().newTable(lane.key.table());
    boolean bookmark = lane.partition.resumesFrom(lane) && lane.partition.alerts.needsMarks();
    long seen = lane.partition.cursor.highestSeen();
    jobs.run(
        workers::open,
        () -> open(lane, blank, bookmark),
        opened -> opened(lane, opened, seen),
        failure -> fail(lane, failure));
  }

  private Opened open(ChannelState lane, TableShape blank, boolean withBookmark) {
    if (lane.state != State.GONE && sink.tables().describe(blank.table()).isEmpty()) {
      if (!sink.settings().createsTables()) {
        throw Failure.fatal(
            "Table %s does not exist. Create it, or remove %s=none."
                .formatted(blank.table(), DeliverySettings.AUTOCREATE));
      }
      sink.tables().create(blank);
    }
    // An open after the partition has left would only fence its next owner.
    if (lane.state == State.GONE) {
      return new Opened(null, blank, OffsetToken.NONE);
    }
    OffsetToken bookmark = OffsetToken.NONE;
    if (withBookmark) {
      Channel channel = sink.channels().open(lane.key.asBookmark());
      channel.close();
      bookmark = OffsetToken.parse(channel.opened().token(), channel.name());
    }
    Channel channel = sink.channels().open(lane.key);
    try {
      // Read after the open, so that no DDL can slip in between the shape and the channel.
      TableShape shape =
          sink.tables()
              .prepareForWriting(blank.table())
              .orElseThrow(() -> Failure.tryLater("The table was dropped"));
      return new Opened(channel, shape, bookmark);
    } catch (RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  private void opened(ChannelState lane, Opened opened, long seenBefore) {
    Channel channel = opened.channel();
    if (channel == null) {
      return;
    }
    if (lane.state == State.GONE) {
      channel.close();
      return;
    }
    OffsetToken token = OffsetToken.parse(channel.opened().token(), channel.name());
    boolean reopened = lane.skippedRows >= 0;
    boolean taken = lane.taken || (reopened && token.offset() > lane.written());
    log.info(
        "Opened channel {} for {} at token {}", channel.name(), lane, channel.opened().token());
    ChannelSession writer =
        new ChannelSession(channel, opened.shape(), sink.layout().fitter(opened.shape()));
    lane.partition.opened(lane, writer, token, opened.bookmark());
    lane.shapeKnownThrough = seenBefore;
    lane.usedAt = workers.now();
    lane.taken = false;
    countSkipped(lane, channel.opened());
    if (taken) {
      takenOver(lane, channel.name());
    }
  }

  private void takenOver(ChannelState lane, String channel) {
    lane.partition.counters.add(Counters.Name.CHANNEL_TAKEOVERS, 1);
    int times = lane.trouble.takenOver(workers.now());
    String message =
        ("Another writer has taken channel %s (%s) %d times in %d minutes. Two connectors probably"
                + " load this topic into this table: stop one, give it another table, or set"
                + " snowflake.streaming.channel.name.include.connector.name=true on it.")
            .formatted(channel, lane, times, RetryState.TAKEOVER_WINDOW_MINUTES);
    if (times >= TAKEOVERS_TO_FAIL) {
      throw Failure.fatal(message);
    }
    if (times >= TAKEOVERS_TO_REPORT) {
      log.error(message);
    }
  }

  /** The high-performance service skips rows that it cannot load, and only counts them. */
  void countSkipped(ChannelState lane, Channel.Status status) {
    boolean earlier = lane.skippedRows < 0;
    long rise = status.skippedRows() - Math.max(0, lane.skippedRows);
    lane.skippedRows = status.skippedRows();
    if (rise <= 0) {
      return;
    }
    lane.partition.counters.add(Counters.Name.ROWS_SKIPPED_BY_SERVER, rise);
    String message =
        ("Snowflake skipped %d row(s) of %s%s, up to token %s. The last reason: %s. If the table"
                + " has ERROR_LOGGING, they are in SELECT * FROM ERROR_TABLE(%s).")
            .formatted(
                rise,
                lane,
                earlier ? " before this task opened it" : "",
                status.token(),
                status.lastSkipReason(),
                lane.key.table());
    if (!earlier && !sink.settings().tolerant()) {
      throw Failure.fatal(message + " A restart continues after them.");
    }
    log.error(message);
  }

  /** Closes the lane, to be opened again after a delay. */
  void fail(ChannelState lane, Failure failure) {
    if (lane.state == State.GONE) {
      return;
    }
    long now = workers.now();
    long delay = lane.trouble.failed(now, sink.patienceMillis(), lane.key.hashCode());
    lane.taken |= failure.kind() == Failure.Kind.CHANNEL_TAKEN;
    lane.close(State.CLOSED);
    lane.openAt = now + delay;
    lane.partition.counters.add(Counters.Name.RECOVERIES, 1);
    if (now - lane.trouble.since() >= sink.settings().retryTimeout().toMillis()) {
      throw new Failure(
          Failure.Kind.FATAL,
          ("Nothing could be stored for %s in %d s (%s). Nothing is lost: restart the task once"
                  + " this is cured. The last error: %s")
              .formatted(
                  lane,
                  (now - lane.trouble.since()) / 1000,
                  DeliverySettings.RETRY_TIMEOUT,
                  failure.getMessage()),
          failure);
    }
    log.warn("Reopening the channel for {} in {} ms: {}", lane, delay, failure.getMessage());
  }

  /** As {@link #fail(Lane, Failure)}, for news of one opening, which may be out of date. */
  void fail(ChannelState lane, ChannelSession writer, Failure failure) {
    // An ALTER invalidates the channel by design, and reopens it when done.
    if (lane.writer() == writer && lane.state != State.ALTERING) {
      fail(lane, failure);
    }
  }
}
