package io.firn.schema;

import io.firn.row.JsonRenderer;
import io.firn.row.MetadataColumn;
import io.firn.row.NaturalType;
import io.firn.row.TypeOrigin;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** A part of a record that goes to one column. */
record FieldValue(FieldMapping mapping, @Nullable Schema schema, @Nullable Object value) {
  /** Takes a record apart as the settings say. */
  static void split(
      SinkRecord record, Envelope.Contents contents, ColumnIndex table, Consumer<FieldValue> out) {
    int next = 0;
    for (SchemaAndValue part : contents.envelopeValues()) {
      out.accept(new FieldValue(table.metadataMappings.get(next++), part.schema(), part.value()));
    }
    for (MetadataColumn column : table.settings.metadataColumns()) {
      SchemaAndValue part = column.read(record);
      out.accept(new FieldValue(table.metadataMappings.get(next++), part.schema(), part.value()));
    }
    Schema schema = contents.schema();
    Object value = contents.value();
    if (!table.settings.schematized()) {
      Object content = value == null && !table.settings.v4() ? Map.of() : value;
      out.accept(new FieldValue(table.whole, value == null ? null : schema, content));
    } else if (value instanceof Struct
        || (value instanceof Map<?, ?> map && JsonRenderer.isObject(schema, map))) {
      new FieldValue(table.root, schema, value).splitFields(table, out);
    } else if (value != null) {
      out.accept(new FieldValue(table.whole, schema, value));
    }
  }

  /**
   * Whether this, and not the other, gets the column that both map to. A null never beats a value.
   */
  boolean takesPrecedenceOver(FieldValue other) {
    return (value == null) != (other.value == null)
        ? value != null
        : mapping.takesPrecedenceOver(other.mapping);
  }

  Column newColumn() {
    return new Column(
        mapping.column(), NaturalType.of(schema, value), true, false, TypeOrigin.comment(schema));
  }

  /** A null struct has fields too, so that its columns do not wait for its first value. */
  private void splitFields(ColumnIndex table, Consumer<FieldValue> out) {
    if (value instanceof Map<?, ?> map) {
      Schema values = JsonRenderer.elementsOf(schema);
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        field(table, (String) entry.getKey(), values, entry.getValue(), out);
      }
    } else if (value instanceof Struct struct) {
      for (Field field : struct.schema().fields()) {
        field(table, field.name(), field.schema(), JsonRenderer.valueOf(struct, field), out);
      }
    } else if (schema != null) {
      for (Field field : schema.fields()) {
        field(table, field.name(), field.schema(), null, out);
      }
    }
  }

  private void field(
      ColumnIndex table,
      String name,
      @Nullable Schema fieldSchema,
      @Nullable Object fieldValue,
      Consumer<FieldValue> out) {
    FieldValue child = new FieldValue(table.child(mapping, name), fieldSchema, fieldValue);
    if (mapping.path().size() < table.settings.flattenDepth() && child.flattens()) {
      child.splitFields(table, out);
    } else {
      out.accept(child);
    }
  }

  /** A map with a schema is not flattened, as its keys are data. Nor is {}, which would vanish. */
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
