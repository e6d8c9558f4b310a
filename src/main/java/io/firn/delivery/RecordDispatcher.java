package io.firn.delivery;

import io.firn.common.Failure;
import io.firn.schema.Fit;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Decides what becomes of each record: a row, a dead letter, or another reading later. */
final class RecordDispatcher {
  private final DeliveryDependencies sink;
  private final TableEvolution evolution;
  private final @Nullable ErrantRecordReporter reporter;

  RecordDispatcher(
      DeliveryDependencies sink,
      TableEvolution evolution,
      @Nullable ErrantRecordReporter reporter) {
    this.sink = sink;
    this.evolution = evolution;
    this.reporter = reporter;
  }

  void take(PartitionState partition, SinkRecord record, long offset, long now) {
    PartitionState.Turn turn = partition.admit(record, offset);
    if (turn == PartitionState.Turn.DONE) {
      return;
    }
    // Even for a record that must wait, so that one batch's channels all open together.
    ChannelState lane = lane(partition, record.topic());
    if (turn == PartitionState.Turn.LATER) {
      evolution.consider(lane, record);
    } else if (settle(lane, record, offset, now)) {
      partition.cursor.advanceRows(offset + 1);
    }
  }

  ChannelState lane(PartitionState partition, String renamed) {
    ChannelState lane = partition.lanesByTopic.get(renamed);
    if (lane == null) {
      ChannelKey key = sink.key(partition.id.topic(), partition.id.partition(), renamed);
      lane =
          partition.lanes.computeIfAbsent(key.table(), table -> new ChannelState(partition, key));
      partition.lanesByTopic.put(renamed, lane);
    }
    return lane;
  }

  /** Returns false if the record must be read again. */
  private boolean settle(ChannelState lane, SinkRecord record, long offset, long now) {
    ChannelSession writer = lane.writer();
    if (writer == null || lane.state != ChannelState.State.OPEN) {
      return false;
    }
    if (offset <= lane.written() || lane.partition.deadLetters.has(offset)) {
      return true;
    }
    String refusal = lane.refusal(offset);
    Fit fit = refusal == null ? writer.fitter.fit(record) : new Fit.Rejected(refusal);
    if (fit instanceof Fit.Row row) {
      lane.add(offset, row, now);
    } else if (fit instanceof Fit.NeedsChange) {
      evolution.need(lane, writer, record);
      return false;
    } else if (fit instanceof Fit.Rejected rejected) {
      if (evolution.checkFirst(lane, writer, offset, now)) {
        return false;
      }
      reject(lane, record, offset, rejected.reason());
    }
    return true;
  }

  private void reject(ChannelState lane, SinkRecord record, long offset, String reason) {
    lane.partition.counters.add(Counters.Name.ROWS_REJECTED, 1);
    String message =
        "The record at topic %s, partition %d, offset %d cannot be stored in %s: %s"
            .formatted(lane.key.topic(), lane.key.partition(), offset, lane.key.table(), reason);
    if (!sink.settings().tolerant() || reporter == null) {
      throw Failure.fatal(
          message
              + " To set such records aside instead, set errors.tolerance=all and errors.deadletterqueue.topic.name.");
    }
    lane.partition.deadLetters.add(offset, reporter.report(record, new DataException(message)));
  }
}
