package io.firn.schema;

import io.firn.row.TableName;
import io.firn.row.Unstorable;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * Fits records to one shape. A change is found by trying it: each record is fitted to the table as
 * the records before it would have left it, so batching has no effect on a column's type.
 */
final class ShapeFitter implements Fitter {
  private final ColumnIndex slots;
  private final BiConsumer<TableName, RescuedFields.Mismatch> onRescue;

  ShapeFitter(ColumnIndex slots, BiConsumer<TableName, RescuedFields.Mismatch> onRescue) {
    this.slots = slots;
    this.onRescue = onRescue;
  }

  TableShape shape() {
    return slots.shape;
  }

  @Override
  public Fit fit(SinkRecord record) {
    if (isSkipped(record)) {
      return new Fit.Skipped();
    }
    try {
      RowBuilder draft = new RowBuilder(slots, record);
      if (draft.needed().isPresent()) {
        // A record that no change would cure is refused now, or it would ask for ever.
        settle(slots, record);
        return new Fit.NeedsChange();
      }
      for (RescuedFields.Mismatch mismatch : draft.mismatches()) {
        onRescue.accept(shape().table(), mismatch);
      }
      return draft.row();
    } catch (Unstorable e) {
      return new Fit.Rejected(String.valueOf(e.getMessage()));
    }
  }

  @Override
  public SchemaChange changeFor(List<SinkRecord> records) {
    ColumnIndex wanted = slots;
    for (SinkRecord record : records) {
      try {
        wanted = isSkipped(record) ? wanted : settle(wanted, record);
      } catch (Unstorable e) {
        // A bad record leaves no trace in the table, and fit() reports it.
      }
    }
    List<Column> widened = new ArrayList<>();
    List<String> madeNullable = new ArrayList<>();
    for (int i = 0; i < slots.columns.length; i++) {
      if (!wanted.columns[i].type().equals(slots.columns[i].type())) {
        widened.add(wanted.columns[i]);
      }
      if (wanted.columns[i].nullable() != slots.columns[i].nullable()) {
        madeNullable.add(wanted.columns[i].name());
      }
    }
    List<Column> columns = wanted.shape.columns();
    return new SchemaChange(
        List.copyOf(columns.subList(slots.columns.length, columns.size())), widened, madeNullable);
  }

  private boolean isSkipped(SinkRecord record) {
    return record.value() == null && slots.settings.skipsTombstones();
  }

  /** The table that takes the record. Each step adds, widens or relaxes a column, so this ends. */
  private static ColumnIndex settle(ColumnIndex slots, SinkRecord record) {
    return new RowBuilder(slots, record)
        .needed()
        .map(columns -> new TableShape(slots.shape.table(), columns, true))
        .map(shape -> settle(new ColumnIndex(shape, slots.settings), record))
        .orElse(slots);
  }
}
