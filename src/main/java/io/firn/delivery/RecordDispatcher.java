package io.firn.delivery;

import io.firn.common.Failure;
import io.firn.delivery.Delivery.Metric;
import io.firn.delivery.source.HeldRecords;
import io.firn.schema.Fit;
import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.ErrantRecordReporter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Makes each record a row or a dead letter, or leaves it for later. */
final class RecordDispatcher {
  private final boolean tolerant;
  private final TableEvolution evolution;
  private final @Nullable ErrantRecordReporter reporter;

  /** Those with held records, which are all from one put. That bounds their memory. */
  private final Set<PartitionState> holding = new LinkedHashSet<>();

  private boolean mayHold;

  RecordDispatcher(
      boolean tolerant, TableEvolution evolution, @Nullable ErrantRecordReporter reporter) {
    this.tolerant = tolerant;
    this.evolution = evolution;
    this.reporter = reporter;
  }

  /** Begins a put, by going on with the records that an earlier one held. */
  void dispatchHeld(Set<PartitionState> touched, boolean bufferFull, long now) {
    for (PartitionState partition : holding) {
      partition.position.held.dropUnlessAt(partition.position.nextRow());
      if (!bufferFull && partition.allChannelsOpen()) {
        touched.add(partition);
        dispatchHeld(partition, now);
      }
    }
    holding.removeIf(partition -> partition.position.held.isEmpty());
    mayHold = holding.isEmpty();
  }

  private void dispatchHeld(PartitionState partition, long now) {
    HeldRecords held = partition.position.held;
    while (!held.isEmpty()) {
      SinkRecord record = held.first();
      ChannelState state = partition.channelFor(record.topic());
      if (!addOrReject(state, record, record.originalKafkaOffset(), now)) {
        held.all().stream()
            .skip(1)
            .forEach(
                later ->
                    evolution.includeInPendingAlter(partition.channelFor(later.topic()), later));
        return;
      }
      partition.position.advanceRows(held.removeFirst());
    }
  }

  void forget(PartitionState partition) {
    holding.remove(partition);
  }

  void dispatch(
      PartitionState partition, SinkRecord record, long offset, ReadPosition.Use use, long now) {
    if (use == ReadPosition.Use.NO_ROW) {
      return;
    }
    // Even for a record that must wait, so that all the channels of one put open together.
    ChannelState state = partition.channelFor(record.topic());
    if (use == ReadPosition.Use.ROW_AFTER_REWIND) {
      evolution.includeInPendingAlter(state, record);
    } else if (addOrReject(state, record, offset, now)) {
      partition.position.advanceRows(offset + 1);
      return;
    } else if (mayHold) {
      holding.add(partition);
    }
    if (mayHold && holding.contains(partition)) {
      partition.position.held.add(record);
    }
  }

  /** Returns false if the record must wait. */
  private boolean addOrReject(ChannelState state, SinkRecord record, long offset, long now) {
    ChannelSession session = state.session();
    if (session == null || !state.isOpen()) {
      return false;
    }
    if (offset <= state.lastRow() || state.partition.deadLetters.has(offset)) {
      return true;
    }
    String refusal = state.refusal(offset);
    Fit fit = refusal == null ? session.fitter.fit(record) : new Fit.Rejected(refusal);
    if (fit instanceof Fit.Row row) {
      state.add(offset, row, now);
    } else if (fit instanceof Fit.NeedsChange) {
      evolution.requestAlter(state, session, record);
      return false;
    } else if (fit instanceof Fit.Rejected rejected) {
      if (evolution.describeBeforeRejecting(state, session, offset, now)) {
        return false;
      }
      reject(state, record, offset, rejected.reason());
    }
    return true;
  }

  private void reject(ChannelState state, SinkRecord record, long offset, String reason) {
    state.partition.metrics.add(Metric.ROWS_REJECTED, 1);
    String message =
        "The record at topic %s, partition %d, offset %d cannot be stored in %s: %s"
            .formatted(state.key.topic(), state.key.partition(), offset, state.key.table(), reason);
    if (!tolerant || reporter == null) {
      throw Failure.fatal(
          message
              + " To set such records aside instead, set errors.tolerance=all and errors.deadletterqueue.topic.name.");
    }
    state.partition.deadLetters.add(offset, reporter.report(record, new DataException(message)));
  }
}
