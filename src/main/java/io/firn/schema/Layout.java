package io.firn.schema;

import io.firn.row.RowSettings;
import io.firn.row.TableName;

/** How a connector's records are laid out in tables. One per task, used on the task thread. */
public interface Layout {
  static Layout of(RowSettings settings) {
    return new TableLayout(settings);
  }

  /**
   * The table for a topic, as the transforms left its name. Throws a fatal Failure if none fits.
   */
  TableName tableFor(String topic);

  /** What to create when the table is missing. */
  TableShape newTable(TableName table);

  /** Cheap to call again with an equal shape. */
  Fitter fitter(TableShape shape);
}
