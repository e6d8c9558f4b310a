package io.firn.snowflake.retype;

import io.firn.row.Names;
import io.firn.schema.Column;
import io.firn.schema.Fitter;
import io.firn.schema.Layout;
import io.firn.schema.TableShape;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The places in a table's RECORD_RESCUED that hold values, by the column that each belongs to. */
final class RescuedPaths {
  private final Map<String, List<List<String>>> byColumn = new HashMap<>();
  private final String rescued;
  private final RetypeSql sql;
  private final Statements statements;
  private final Fitter fitter;

  /** Queries the table. */
  RescuedPaths(TableShape shape, Layout layout, RetypeSql sql, Statements statements) {
    this.sql = sql;
    this.statements = statements;
    fitter = layout.silentFitter(shape);
    rescued = columnIn(shape).orElse("");
    if (!rescued.isEmpty()) {
      read(List.of(), layout.settings().flattenDepth());
      byColumn.values().forEach(paths -> paths.sort(fitter.precedence()));
    }
  }

  /** The name of RECORD_RESCUED in the table, if it has one. */
  static Optional<String> columnIn(TableShape shape) {
    return shape.columns().stream()
        .map(Column::name)
        .filter(Names.RESCUED::equalsIgnoreCase)
        .findFirst();
  }

  private void read(List<String> parent, int levelsBelow) {
    for (Map<String, String> key : statements.query(sql.rescuedKeys(rescued, parent))) {
      List<String> path = new ArrayList<>(parent);
      path.add(key.getOrDefault("name", ""));
      // Where objects are flattened, one stands for its fields and is not itself a value.
      if (levelsBelow == 0 || "0".equals(key.get("objects"))) {
        fitter
            .columnOfRescued(path)
            .ifPresent(
                column -> byColumn.computeIfAbsent(column, c -> new ArrayList<>()).add(path));
      } else if (leadsToColumn(path)) {
        read(path, levelsBelow - 1);
      }
    }
  }

  /** Keys come from the data, so those that start no column's name are not worth a query each. */
  private boolean leadsToColumn(List<String> path) {
    String prefix = Names.fold(String.join("_", path)) + "_";
    return fitter.shape().columns().stream().anyMatch(c -> Names.fold(c.name()).startsWith(prefix));
  }

  /** These columns, and the column's rescued values. */
  RetypeSql.Sources sources(String column, List<Column> columns) {
    return new RetypeSql.Sources(columns, rescued, byColumn.getOrDefault(column, List.of()));
  }
}
