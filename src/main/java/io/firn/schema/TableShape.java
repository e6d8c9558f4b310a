package io.firn.schema;

import io.firn.row.TableName;
import java.time.Instant;
import java.util.List;
import java.util.Map;

/**
 * A table's columns, in order.
 *
 * @param evolvable whether ENABLE_SCHEMA_EVOLUTION is on; if not, Firn never alters the table
 * @param retypable the columns for which a record may ask a {@link Widening}, each with the time
 *     from which it may: after an attempt has failed, numbers are rescued for a while
 */
public record TableShape(
    TableName table, List<Column> columns, boolean evolvable, Map<String, Instant> retypable) {
  public TableShape(TableName table, List<Column> columns, boolean evolvable) {
    this(table, columns, evolvable, Map.of());
  }

  String howToEvolve() {
    return "To let Firn alter the table, run: ALTER TABLE "
        + table.sql()
        + " SET ENABLE_SCHEMA_EVOLUTION = TRUE;";
  }
}
