package io.firn.delivery;

import io.firn.common.Failure;
import io.firn.delivery.Delivery.Metric;
import io.firn.schema.TableShape;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Opens channels, and reopens them after a failure. Every recovery is a reopening and a rewind. */
final class ChannelOpener {
  private static final Logger log = LoggerFactory.getLogger(ChannelOpener.class);

  /** A task that wakes after losing its partitions takes a channel once or twice, but no more. */
  private static final int TAKEOVERS_TO_REPORT = 3;

  private static final int TAKEOVERS_TO_FAIL = 10;

  private record Opened(
      Channel channel, TableShape shape, OffsetToken token, OffsetToken bookmark) {}

  private final DeliveryDependencies dependencies;
  private final IoThreads io;

  ChannelOpener(DeliveryDependencies dependencies, IoThreads io) {
    this.dependencies = dependencies;
    this.io = io;
  }

  void openIfDue(ChannelState state, long now) {
    if (!state.beginOpen(now)) {
      return;
    }
    TableShape newTable = dependencies.layout().newTable(state.key.table());
    boolean mayHaveMarks = dependencies.hasRules() && state.partition.resumesFrom(state);
    boolean needsMarks = state.partition.alerts.needsMarks();
    long highestSeen = state.partition.position.highestSeen();
    io.call(
        io::open,
        () -> open(state, newTable, mayHaveMarks, needsMarks),
        result -> result.ifPresent(opened -> opened(state, opened, highestSeen)),
        failure -> fail(state, failure));
  }

  /** Runs on an open thread. */
  private Optional<Opened> open(
      ChannelState state, TableShape newTable, boolean mayHaveMarks, boolean needsMarks) {
    if (!state.isReleased() && dependencies.tables().describe(newTable.table()).isEmpty()) {
      if (!dependencies.settings().createsTables()) {
        throw Failure.fatal(
            "Table %s does not exist. Create it, or remove %s=none."
                .formatted(newTable.table(), DeliverySettings.AUTOCREATE));
      }
      dependencies.tables().create(newTable);
    }
    // An open after the partition has left would only fence its next owner.
    if (state.isReleased()) {
      return Optional.empty();
    }
    Channel channel = dependencies.channels().open(state.key);
    try {
      OffsetToken token = OffsetToken.parse(channel.opened().token(), channel.name());
      OffsetToken bookmark =
          mayHaveMarks && (needsMarks || token.mark() != null)
              ? OffsetToken.parse(dependencies.channels().bookmarkToken(state.key), channel.name())
              : OffsetToken.NONE;
      // Described after the open, so that any later DDL invalidates the channel and is noticed.
      TableShape shape =
          dependencies
              .tables()
              .prepareForWriting(newTable.table())
              .orElseThrow(() -> Failure.tryLater("The table was dropped"));
      return Optional.of(new Opened(channel, shape, token, bookmark));
    } catch (RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  private void opened(ChannelState state, Opened opened, long highestSeen) {
    Channel channel = opened.channel();
    if (state.isReleased()) {
      channel.close();
      return;
    }
    log.info(
        "Opened channel {} for {} at token {}", channel.name(), state, channel.opened().token());
    long token = opened.token().offset();
    boolean firstOpen = !state.everOpened();
    boolean takenOver = state.wasTakenOver(token);
    ChannelSession session =
        new ChannelSession(channel, dependencies.layout().fitter(opened.shape()));
    long firstLost = state.opened(session, token, highestSeen, io.now());
    state.partition.channelOpened(state, opened.token(), opened.bookmark(), firstLost, io.now());
    reportSkippedRows(state, channel.opened(), firstOpen);
    if (takenOver) {
      reportTakeover(state, channel.name());
    }
  }

  private void reportTakeover(ChannelState state, String channel) {
    state.partition.metrics.add(Metric.CHANNEL_TAKEOVERS, 1);
    int times = state.countTakeover(io.now());
    String message =
        ("Another writer has taken channel %s (%s) %d times in %d minutes. Two connectors probably"
                + " load this topic into this table: stop one, give it another table, or set"
                + " snowflake.streaming.channel.name.include.connector.name=true on it.")
            .formatted(channel, state, times, ChannelState.TAKEOVER_WINDOW_MINUTES);
    if (times >= TAKEOVERS_TO_FAIL) {
      throw Failure.fatal(message);
    }
    if (times >= TAKEOVERS_TO_REPORT) {
      log.error(message);
    }
  }

  /** The high-performance service skips rows that it cannot load, and only counts them. */
  void reportSkippedRows(ChannelState state, Channel.Status status, boolean firstOpen) {
    long rise = state.countSkipped(status.skippedRows());
    if (rise <= 0) {
      return;
    }
    state.partition.metrics.add(Metric.ROWS_SKIPPED_BY_SERVER, rise);
    String message =
        ("Snowflake skipped %d row(s) of %s%s, up to token %s. The last reason: %s. If the table"
                + " has ERROR_LOGGING, they are in SELECT * FROM ERROR_TABLE(%s).")
            .formatted(
                rise,
                state,
                firstOpen ? " before this task opened it" : "",
                status.token(),
                status.lastSkipReason(),
                state.key.table());
    if (!firstOpen && !dependencies.settings().tolerant()) {
      throw Failure.fatal(message + " A restart continues after them.");
    }
    log.error(message);
  }

  /** Closes the channel, to be opened again after a delay. */
  void fail(ChannelState state, Failure failure) {
    if (state.isReleased()) {
      return;
    }
    long now = io.now();
    long delay = state.failed(failure, now, dependencies.stallMillis());
    state.partition.metrics.add(Metric.RECOVERIES, 1);
    long failingFor = state.failingForMillis(now);
    if (failingFor < dependencies.settings().retryTimeout().toMillis()) {
      log.warn("Reopening the channel for {} in {} ms: {}", state, delay, failure.getMessage());
      return;
    }
    String problem =
        "Nothing could be stored for %s in %d s (%s)."
            .formatted(state, failingFor / 1000, DeliverySettings.RETRY_TIMEOUT);
    // A failed task would stop matching too.
    if (dependencies.hasRules()) {
      log.error("{} Still retrying, for the rules' sake: {}", problem, failure.getMessage());
      return;
    }
    throw Failure.fatal(
        "%s Nothing is lost: restart the task once this is cured. The last error: %s"
            .formatted(problem, failure.getMessage()),
        failure);
  }

  /** The same for a failure of one session, which is ignored if the channel has moved on. */
  void fail(ChannelState state, ChannelSession session, Failure failure) {
    // An ALTER is expected to invalidate the channel, and reopens it when done.
    if (state.session() == session && !state.isAltering()) {
      fail(state, failure);
    }
  }
}
