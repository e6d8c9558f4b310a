package io.firn.delivery;

import io.firn.common.Failure;
import io.firn.delivery.Delivery.Metric;
import io.firn.row.TableName;
import io.firn.schema.SchemaChange;
import io.firn.schema.TableShape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Alters a table for the records that need it, and notices when someone else has altered it. */
final class TableEvolution {
  private static final Logger log = LoggerFactory.getLogger(TableEvolution.class);

  private static final Duration FLUSH_LIMIT = Duration.ofSeconds(10);

  /** Describing costs a rewind, so a stream of tolerated bad records causes it only this often. */
  private static final long DESCRIBE_INTERVAL_MILLIS = 5000;

  /** Rows that are not appended by then are dropped at the ALTER, and read again. */
  private static final long APPEND_WAIT_MILLIS = 2000;

  /** An ALTER that waits for earlier rows, which a check or the journal is holding back. */
  private record QueuedAlter(List<ChannelState> affected, long latestAt, Runnable start) {}

  private record PendingAlter(
      ChannelState first, ChannelSession session, List<SinkRecord> records) {}

  private final DeliveryDependencies dependencies;
  private final IoThreads io;
  private final ChannelOpener opener;

  /** What the current put needs of each table. */
  private final Map<TableName, PendingAlter> pending = new LinkedHashMap<>();

  private final List<QueuedAlter> queued = new ArrayList<>();

  TableEvolution(DeliveryDependencies dependencies, IoThreads io, ChannelOpener opener) {
    this.dependencies = dependencies;
    this.io = io;
    this.opener = opener;
  }

  void requestAlter(ChannelState state, ChannelSession session, SinkRecord record) {
    pending.computeIfAbsent(
        state.key.table(), table -> new PendingAlter(state, session, new ArrayList<>()));
    includeInPendingAlter(state, record);
  }

  /** Lets a later record of the same put add its columns in the same ALTER, if there is one. */
  void includeInPendingAlter(ChannelState state, SinkRecord record) {
    PendingAlter alter = pending.get(state.key.table());
    if (alter != null) {
      alter.records().add(record);
    }
  }

  /**
   * Starts one ALTER for each table that this put's records need changed, and says if there is any.
   */
  boolean startAlters(Collection<PartitionState> partitions, long now) {
    boolean any = !pending.isEmpty();
    pending.forEach(
        (table, alter) -> {
          List<ChannelState> affected = new ArrayList<>();
          for (PartitionState partition : partitions) {
            ChannelState state = partition.channelTo(table);
            if (state != null && state.beginAlter()) {
              affected.add(state);
            }
          }
          SchemaChange change = alter.session().fitter.changeFor(alter.records());
          TableShape known = alter.session().fitter.shape();
          PartitionState cause = alter.first().partition;
          Runnable start =
              () ->
                  io.call(
                      // After the queued appends, so that the flush includes them.
                      job -> io.append(() -> io.open(job)),
                      () -> alter(known, change),
                      added -> {
                        cause.metrics.add(Metric.COLUMNS_ADDED, added);
                        affected.forEach(ChannelState::reopen);
                      },
                      failure -> affected.forEach(state -> opener.fail(state, failure)));
          queued.add(new QueuedAlter(affected, now + APPEND_WAIT_MILLIS, start));
        });
    pending.clear();
    for (Iterator<QueuedAlter> all = queued.iterator(); all.hasNext(); ) {
      QueuedAlter alter = all.next();
      if (now >= alter.latestAt() || alter.affected().stream().noneMatch(ChannelState::hasUnsent)) {
        all.remove();
        alter.start().run();
      }
    }
    return any;
  }

  /** Runs on an open thread. Returns the number of columns added. */
  private int alter(TableShape known, SchemaChange change) {
    try {
      dependencies.channels().flush(FLUSH_LIMIT);
    } catch (Failure e) {
      log.debug(
          "The rows that were not flushed before the ALTER will be sent again",
          IoThreads.retriableOrThrow(e));
    }
    if (hasChanged(known)) {
      return 0; // Someone else was first. The records are fitted again to what they made.
    }
    log.info("Altering table {}: {}", known.table(), change);
    dependencies.tables().alter(known.table(), change);
    if (!hasChanged(known)) {
      throw Failure.tryLater("ALTER TABLE left the table as it was: " + change);
    }
    return change.added().size();
  }

  private boolean hasChanged(TableShape known) {
    return !dependencies.tables().describe(known.table()).equals(Optional.of(known));
  }

  /**
   * Describes the table again before a record is rejected, since its owner may have altered it for
   * this very record. Returns whether the record must wait for the answer.
   */
  boolean describeBeforeRejecting(
      ChannelState state, ChannelSession session, long offset, long now) {
    if (state.describedAfter(offset)
        || (dependencies.settings().tolerant()
            && state.describedAgainSince(now - DESCRIBE_INTERVAL_MILLIS))) {
      return false;
    }
    state.beginDescribe();
    io.call(
        io::open,
        () -> hasChanged(session.fitter.shape()),
        changed -> state.described(session, offset, changed, io.now()),
        failure -> opener.fail(state, session, failure));
    return true;
  }
}
