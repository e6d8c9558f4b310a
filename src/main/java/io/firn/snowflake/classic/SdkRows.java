package io.firn.snowflake.classic;

import io.firn.common.Sql;
import io.firn.row.AppendOnlyMap;
import io.firn.row.ColumnType;
import io.firn.row.ColumnType.Kind;
import io.firn.row.ExactJson;
import io.firn.row.Names;
import io.firn.schema.Column;
import io.firn.schema.Fit;
import io.firn.schema.TableShape;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import net.snowflake.ingest.streaming.internal.ColumnProperties;
import org.jspecify.annotations.Nullable;

/** Turns the rows of one shape into the maps that the SDK takes. */
final class SdkRows {
  private final TableShape shape;

  /** Quoted, or the SDK would fold them by the worker's locale. */
  private final String[] keys;

  private final boolean[] holdsJson;

  SdkRows(TableShape shape) {
    this.shape = shape;
    List<Column> columns = shape.columns();
    keys = new String[columns.size()];
    holdsJson = new boolean[columns.size()];
    for (int i = 0; i < keys.length; i++) {
      Kind kind = columns.get(i).type().kind();
      keys[i] = Sql.quote(columns.get(i).name());
      holdsJson[i] = kind == Kind.VARIANT || kind == Kind.OBJECT || kind == Kind.ARRAY;
    }
  }

  TableShape shape() {
    return shape;
  }

  /**
   * Whether the columns that the SDK read when it opened the channel accept every value that this
   * shape does. If not, the SDK would refuse good rows, or round their values.
   */
  boolean isAcceptedBy(Map<String, ColumnProperties> channelColumns) {
    Map<String, ColumnProperties> byName = new HashMap<>();
    channelColumns.forEach((name, column) -> byName.put(Names.normalize(name), column));
    return shape.columns().stream()
        .allMatch(
            column -> {
              ColumnProperties known = byName.get(column.name());
              return column.type().kind() == Kind.OTHER
                  || (known != null
                      && (known.isNullable() || !column.nullable())
                      && accepts(known, column.type()));
            });
  }

  private static boolean accepts(ColumnProperties known, ColumnType type) {
    String logical = known.getLogicalType();
    return switch (type.kind()) {
      case NUMBER ->
          logical.equalsIgnoreCase("FIXED")
              && Objects.equals(known.getScale(), type.scale())
              && Objects.requireNonNullElse(known.getPrecision(), 38) >= type.size();
      case VARCHAR ->
          // The SDK stops at 16 MB, however long the column is.
          logical.equalsIgnoreCase("TEXT")
              && (known.getLength() == null
                  || known.getLength() >= Math.min(type.size(), ColumnType.VARCHAR.size()));
      case FLOAT -> logical.equalsIgnoreCase("REAL");
      default -> logical.equalsIgnoreCase(type.kind().name());
    };
  }

  Map<String, @Nullable Object> toMap(@Nullable Object[] row) {
    AppendOnlyMap map = new AppendOnlyMap(row.length);
    for (int i = 0; i < row.length; i++) {
      Object value = row[i];
      // The SDK stores null in a column left out, and knows nothing of defaults.
      if (value != null && value != Fit.DEFAULT) {
        // For a JSON column the SDK parses a String, though not one inside a map or list.
        map.add(keys[i], holdsJson[i] && value instanceof String ? ExactJson.write(value) : value);
      }
    }
    return map;
  }
}
