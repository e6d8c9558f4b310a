package io.firn.schema;

import io.firn.row.TableName;
import java.util.List;

/**
 * A table's columns, in order.
 *
 * @param evolvable whether ENABLE_SCHEMA_EVOLUTION is on; if not, Firn never alters the table
 */
public record TableShape(TableName table, List<Column> columns, boolean evolvable) {
  String howToEvolve() {
    return "To let Firn alter the table, run: ALTER TABLE "
        + table.sql()
        + " SET ENABLE_SCHEMA_EVOLUTION = TRUE;";
  }
}
