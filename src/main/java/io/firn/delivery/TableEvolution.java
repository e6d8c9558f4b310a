package io.firn.delivery;

import io.firn.common.Failure;
import io.firn.delivery.ChannelState.State;
import io.firn.row.TableName;
import io.firn.schema.SchemaChange;
import io.firn.schema.TableShape;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the lanes' idea of a table true, and changes the table for records that need it. */
final class TableEvolution {
  private static final Logger log = LoggerFactory.getLogger(TableEvolution.class);

  private static final Duration FLUSH_LIMIT = Duration.ofSeconds(10);

  /** A check costs a rewind, so a steady stream of tolerated bad records gets only this many. */
  private static final long CHECK_INTERVAL_MILLIS = 5000;

  private record Misfits(ChannelState lane, ChannelSession writer, List<SinkRecord> records) {}

  private final DeliveryDependencies sink;
  private final IoThreads workers;
  private final AsyncCalls jobs;
  private final ChannelOpener recovery;
  private final Map<TableName, Misfits> misfits = new LinkedHashMap<>();

  TableEvolution(
      DeliveryDependencies sink, IoThreads workers, AsyncCalls jobs, ChannelOpener recovery) {
    this.sink = sink;
    this.workers = workers;
    this.jobs = jobs;
    this.recovery = recovery;
  }

  void need(ChannelState lane, ChannelSession writer, SinkRecord record) {
    misfits
        .computeIfAbsent(lane.key.table(), table -> new Misfits(lane, writer, new ArrayList<>()))
        .records()
        .add(record);
  }

  /** Lets a record that is waiting its turn share in an ALTER that its table is about to get. */
  void consider(ChannelState lane, SinkRecord record) {
    Misfits waiting = misfits.get(lane.key.table());
    if (waiting != null) {
      waiting.records().add(record);
    }
  }

  /** Starts one ALTER for each table that this put's records need changed. */
  void alter(Collection<PartitionState> partitions) {
    misfits.forEach(
        (table, waiting) -> {
          List<ChannelState> lanes = new ArrayList<>();
          for (PartitionState partition : partitions) {
            ChannelState lane = partition.lanes.get(table);
            if (lane != null && lane.writer() != null && lane.state != State.ALTERING) {
              lane.state = State.ALTERING;
              lanes.add(lane);
            }
          }
          TableShape known = waiting.writer().shape;
          SchemaChange change = waiting.writer().fitter.changeFor(waiting.records());
          Counters counters = waiting.lane().partition.counters;
          jobs.run(
              job -> workers.append(() -> workers.open(job)),
              () -> alter(known, change),
              added -> {
                counters.add(Counters.Name.COLUMNS_ADDED, added);
                lanes.forEach(TableEvolution::reopen);
              },
              failure -> lanes.forEach(lane -> recovery.fail(lane, failure)));
        });
    misfits.clear();
  }

  /** Returns the number of columns added. */
  private int alter(TableShape known, SchemaChange change) {
    try {
      sink.channels().flush(FLUSH_LIMIT);
    } catch (Failure e) {
      log.debug(
          "The rows that were not flushed before the ALTER will be sent again",
          AsyncCalls.retriable(e));
    }
    if (!isCurrent(known)) {
      return 0; // Someone else was first. The records are fitted again to what they made.
    }
    log.info("Altering table {}: {}", known.table(), change);
    sink.tables().alter(known.table(), change);
    if (isCurrent(known)) {
      throw Failure.tryLater("ALTER TABLE left the table as it was: " + change);
    }
    return change.added().size();
  }

  private boolean isCurrent(TableShape known) {
    return sink.tables().describe(known.table()).equals(Optional.of(known));
  }

  /**
   * Whether a record that does not fit must wait while the table is read again: its owner may have
   * changed it for this very record.
   */
  boolean checkFirst(ChannelState lane, ChannelSession writer, long offset, long now) {
    if (offset <= lane.shapeKnownThrough
        || (sink.settings().tolerant() && now < lane.shapeCheckDueAt)) {
      return false;
    }
    lane.state = State.CHECKING;
    jobs.run(
        workers::open,
        () -> isCurrent(writer.shape),
        current -> {
          if (lane.writer() != writer || lane.state != State.CHECKING) {
            return;
          }
          lane.shapeKnownThrough = offset;
          lane.shapeCheckDueAt = workers.now() + CHECK_INTERVAL_MILLIS;
          lane.state = State.OPEN;
          if (!current) {
            reopen(lane);
          }
        },
        failure -> recovery.fail(lane, writer, failure));
    return true;
  }

  private static void reopen(ChannelState lane) {
    if (lane.state != State.GONE) {
      lane.close(State.CLOSED);
    }
  }
}
