package io.firn.schema;

import io.firn.row.Coercion;
import io.firn.row.ColumnType;
import io.firn.row.ColumnTypes;
import io.firn.row.JsonRenderer;
import io.firn.row.NaturalType;
import io.firn.row.TypeOrigin;
import java.util.List;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** Chooses the column for a value that has none, or that does not fit the one that it has. */
final class ColumnChoice {
  private ColumnChoice() {}

  /** Null if the table's format has no type for the value. */
  static @Nullable Column added(
      ColumnIndex table, String name, @Nullable Schema schema, @Nullable Object value) {
    TableFormat format = table.shape.format();
    ColumnType named = table.settings.columnTypes().of(name);
    ColumnType type = named == null ? null : format.nearest(named);
    if (type != null) {
      return new Column(name, type, true, false, ColumnTypes.COMMENT);
    }
    for (Column own : format.hasVariant() ? List.<Column>of() : table.envelope.columns()) {
      if (own.name().equals(name)) {
        return OwnColumns.in(format, own);
      }
    }
    type = format.typeFor(schema, value);
    return type == null ? null : new Column(name, type, true, false, TypeOrigin.comment(schema));
  }

  /** The column as it would take a value that does not fit it, or null if it must stay as it is. */
  static @Nullable Column widened(
      ColumnIndex table, int index, @Nullable Schema schema, Object sent, JsonRenderer json) {
    Column column = table.columns[index];
    TypeOrigin origin = table.coercions[index].origin();
    Coercion wider = new Coercion(column.type().widest(), origin, false);
    if (table.shape.evolvable()
        && !wider.type().equals(column.type())
        && wider.apply(schema, sent, json) != Coercion.MISMATCH) {
      return column.withType(wider.type());
    } else if (NaturalType.isNumber(schema, sent) && table.mayRetype(index)) {
      ColumnType type = Widening.typeFor(column, schema, sent, table.shape.format());
      return type == null ? null : column.withType(type);
    }
    // An earlier record of the batch has another JSON type in this field.
    return table.isPlanned(index)
            && origin == TypeOrigin.INFERRED
            && table.shape.format().hasVariant()
        ? column.withType(ColumnType.VARIANT)
        : null;
  }

  /** The column as it would take a number beyond 2^53, or null if it cannot. */
  static @Nullable Column forLargeNumber(ColumnIndex table, int index) {
    Column column = table.columns[index];
    if (!table.isGettingSmallerRange(index)) {
      return Widening.withLargeNumbers(column);
    }
    return table.mayRetype(index) && table.shape.format().hasVariant()
        ? column.withType(ColumnType.VARIANT)
        : null;
  }
}
