package io.firn.schema;

import io.firn.row.JsonRenderer;
import io.firn.row.MetadataColumn;
import io.firn.row.NaturalType;
import io.firn.row.TypeOrigin;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** A part of a record that wants a column of its own. */
record FieldValue(FieldMapping route, @Nullable Schema schema, @Nullable Object value) {
  /** Takes a record apart as the settings say. */
  static void split(SinkRecord record, ColumnIndex slots, Consumer<FieldValue> cells) {
    List<MetadataColumn> metadata = slots.settings.metadataColumns();
    for (int i = 0; i < metadata.size(); i++) {
      SchemaAndValue part = metadata.get(i).read(record);
      cells.accept(new FieldValue(slots.metadataRoutes.get(i), part.schema(), part.value()));
    }
    Schema schema = record.valueSchema();
    Object value = record.value();
    if (!slots.settings.schematized()) {
      Object content = value == null && !slots.settings.v4() ? Map.of() : value;
      cells.accept(new FieldValue(slots.whole, value == null ? null : schema, content));
    } else if (value instanceof Struct
        || (value instanceof Map<?, ?> map && JsonRenderer.isObject(schema, map))) {
      new FieldValue(slots.root, schema, value).fields(slots, cells);
    } else if (value != null) {
      cells.accept(new FieldValue(slots.whole, schema, value));
    }
  }

  /** Whether this, and not the other, gets the column that both want. */
  boolean outranks(FieldValue other) {
    return (value == null) != (other.value == null) ? value != null : route.outranks(other.route);
  }

  Column newColumn() {
    return new Column(
        route.column(), NaturalType.of(schema, value), true, false, TypeOrigin.comment(schema));
  }

  /** A null struct has fields too, so that its columns do not wait for its first value. */
  private void fields(ColumnIndex slots, Consumer<FieldValue> cells) {
    if (value instanceof Map<?, ?> map) {
      Schema values = JsonRenderer.elementsOf(schema);
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        field(slots, (String) entry.getKey(), values, entry.getValue(), cells);
      }
    } else if (value instanceof Struct struct) {
      for (Field field : struct.schema().fields()) {
        field(slots, field.name(), field.schema(), JsonRenderer.valueOf(struct, field), cells);
      }
    } else if (schema != null) {
      for (Field field : schema.fields()) {
        field(slots, field.name(), field.schema(), null, cells);
      }
    }
  }

  private void field(
      ColumnIndex slots,
      String name,
      @Nullable Schema fieldSchema,
      @Nullable Object fieldValue,
      Consumer<FieldValue> cells) {
    FieldValue cell = new FieldValue(slots.child(route, name), fieldSchema, fieldValue);
    if (route.path().size() < slots.settings.flattenDepth() && cell.flattens()) {
      cell.fields(slots, cells);
    } else {
      cells.accept(cell);
    }
  }

  /** The keys of a map with a schema are data, and an empty object would leave no trace. */
  private boolean flattens() {
    if (schema != null) {
      return schema.type() == Schema.Type.STRUCT
          && (value == null || value instanceof Struct)
          && !schema.fields().isEmpty()
          && !NaturalType.isLogical(schema);
    }
    return value instanceof Map<?, ?> map && !map.isEmpty() && JsonRenderer.isObject(null, map);
  }
}
