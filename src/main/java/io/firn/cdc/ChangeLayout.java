package io.firn.cdc;

import io.firn.row.ChangeEvent;
import io.firn.row.ColumnType;
import io.firn.row.NaturalType;
import io.firn.row.TableName;
import io.firn.row.Unstorable;
import io.firn.schema.Column;
import io.firn.schema.Fit;
import io.firn.schema.Fitter;
import io.firn.schema.Layout;
import io.firn.schema.SchemaChange;
import io.firn.schema.TableShape;
import java.util.ArrayList;
import java.util.List;
import java.util.function.ToIntFunction;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.sink.SinkRecord;

/** Takes change events out of their envelopes, and leaves the rest to the usual layout. */
public final class ChangeLayout implements Layout {
  private static final Column OPERATION =
      new Column(
          ChangeEvent.OPERATION,
          NaturalType.of(Schema.STRING_SCHEMA, null),
          true,
          false,
          "snapshot, insert, update, delete, tombstone or truncate");
  private static final Column CHANGE =
      new Column(
          ChangeEvent.CHANGE,
          ColumnType.VARIANT,
          true,
          false,
          "Which row changed, in what order, and where in the source's log");

  private final Layout rows;
  private final ToIntFunction<String> generations;

  /**
   * Wraps a layout.
   *
   * @param generations gives a topic's entry in {@code firn.generation}
   */
  public ChangeLayout(Layout rows, ToIntFunction<String> generations) {
    this.rows = rows;
    this.generations = generations;
  }

  @Override
  public TableName tableFor(String topic) {
    return rows.tableFor(topic);
  }

  @Override
  public TableShape newTable(TableName table) {
    List<Column> columns = new ArrayList<>(rows.newTable(table).columns());
    columns.addAll(List.of(OPERATION, CHANGE));
    return new TableShape(table, columns, true);
  }

  @Override
  public Fitter fitter(TableShape shape) {
    Fitter fitter = rows.fitter(shape);
    return new Fitter() {
      @Override
      public Fit fit(SinkRecord record) {
        try {
          return fitter.fit(event(record));
        } catch (Unstorable e) {
          return new Fit.Rejected(String.valueOf(e.getMessage()));
        }
      }

      @Override
      public SchemaChange changeFor(List<SinkRecord> records) {
        List<SinkRecord> events = new ArrayList<>();
        for (SinkRecord record : records) {
          try {
            events.add(event(record));
          } catch (Unstorable e) {
            // fit() reports it.
          }
        }
        return fitter.changeFor(events);
      }
    };
  }

  private ChangeEvent event(SinkRecord record) {
    return ChangeEvent.of(record, generations.applyAsInt(record.originalTopic()));
  }
}
