package io.firn.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.row.Coercion;
import io.firn.row.ColumnType;
import io.firn.row.ColumnType.Kind;
import io.firn.row.ExactJson;
import io.firn.row.JsonRenderer;
import io.firn.row.MetadataColumn;
import io.firn.row.Names;
import io.firn.row.NaturalType;
import io.firn.row.RecordMetadata;
import io.firn.row.RepeatedKeys;
import io.firn.row.RowSettings;
import io.firn.row.Split;
import io.firn.row.Unstorable;
import io.firn.row.scan.ScannedObject;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** Makes one record into a row, or finds the columns that the table needs before it can. */
final class RowBuilder {
  /** Under both services' limits for one value, so no value needs a check of its own. */
  static final int MAX_ROW_BYTES = 16_000_000;

  /** About the heap that a boxed number or a time takes. */
  private static final int VALUE_BYTES = 24;

  /** Where the parts of RECORD_METADATA are rescued that its structured type does not hold. */
  private static final FieldMapping METADATA =
      FieldMapping.to(List.of("$" + Names.METADATA), Names.METADATA, -1, null);

  /** A part of the record that goes to one column. */
  private record FieldValue(
      FieldMapping mapping, @Nullable Schema schema, @Nullable Object value) {}

  private final ColumnIndex table;
  private final RowSettings settings;
  private final JsonRenderer json;
  private final @Nullable FieldValue[] fields;
  private final @Nullable Object[] values;
  private @Nullable Map<String, FieldValue> newFields;
  private @Nullable RescuedFields rescue;
  private @Nullable List<Column> needed;
  private Map<String, @Nullable Object> metadataObject = Map.of();
  private boolean placedRepeatedKeys;

  /** Throws Unstorable if the record is a bad one. */
  RowBuilder(
      ColumnIndex table,
      SinkRecord record,
      Split.@Nullable Element element,
      Envelope.Contents contents) {
    this.table = table;
    settings = table.settings;
    json = new JsonRenderer(settings.v4());
    fields = new FieldValue[table.columns.length];
    values = new Object[fields.length];
    addMetadata(record, element);
    placeMetadataColumns(record, contents.envelopeValues());
    if (!(contents.schema() == null
        && contents.value() instanceof ScannedObject scanned
        && copy(scanned))) {
      placeValue(contents.schema(), contents.value());
    }
    if (newFields != null) {
      newFields.values().forEach(this::addColumn);
    }
    for (int index = 0; index < fields.length; index++) {
      FieldValue field = fields[index];
      if (field != null && field.value() != null) {
        values[index] = coerce(index, field, field.value());
      }
    }
    if (placedRepeatedKeys || json.metRepeatedKeys()) {
      rescued().addEarlierValues(contents.value(), record.key());
      SchemaAndValue envelope = element == null ? null : element.envelope();
      rescued().addEarlierOutsideValue("envelope", envelope == null ? null : envelope.value());
    }
    putRescued();
    for (int index = 0; index < values.length; index++) {
      if (values[index] == null) {
        fillMissing(index, record);
      }
    }
    checkSize();
  }

  /** All the columns that the table must have for this record, or empty if it has them now. */
  Optional<List<Column>> needed() {
    return Optional.ofNullable(needed);
  }

  Fit.Row row() {
    long bytes = json.estimatedBytes() + RecordMetadata.BYTES + (long) VALUE_BYTES * values.length;
    return new Fit.Row(values, (int) Math.min(bytes, Integer.MAX_VALUE), !mismatches().isEmpty());
  }

  List<RescuedFields.Mismatch> mismatches() {
    return rescue == null ? List.of() : rescue.mismatches();
  }

  private void addMetadata(SinkRecord record, Split.@Nullable Element element) {
    RecordMetadata metadata = settings.metadata();
    if (metadata != null && (table.metadata >= 0 || table.shape.evolvable())) {
      try {
        metadataObject = metadata.of(record, element, json);
      } catch (Unstorable e) {
        String part = element == null ? "The key or a header" : "The key, a header or the envelope";
        metadataObject = escaped(Names.METADATA, part, e, () -> metadata.of(record, element, json));
      }
      putObject(table.metadata, Layout.METADATA, metadataObject);
    }
  }

  /**
   * Renders again, with its odd text escaped where it stands. This is for the columns that hold
   * many fields, where a NULL would cost all the others. The row says that it was done.
   */
  private <T extends @Nullable Object> T escaped(
      String column, String part, Unstorable problem, Supplier<T> rendering) {
    T value;
    try {
      value = json.escaping(rendering);
    } catch (Unstorable e) {
      throw e.in(part);
    }
    rescued().addEscaped(column, problem);
    return value;
  }

  private void putRescued() {
    if (rescue == null || rescue.mismatches().isEmpty()) {
      return;
    } else if (table.canHaveRescued()) {
      putObject(table.rescued, Layout.RESCUED, rescue.object());
      return;
    }
    Map<String, @Nullable Object> all = new LinkedHashMap<>(metadataObject);
    all.put(RescuedFields.IN_METADATA, rescue.object());
    putObject(table.metadata, Layout.METADATA, all);
  }

  /** Fills one of Firn's own columns with a JSON object. */
  private void putObject(int index, Column own, Object object) {
    if (index < 0) {
      neededColumns().add(OwnColumns.in(table.shape.format(), own));
      return;
    }
    ColumnType type = table.columns[index].type();
    if (type.kind() == Kind.STRUCTURED && own.name().equals(Names.METADATA)) {
      fields[index] = new FieldValue(METADATA, null, object);
      return;
    } else if (type.kind() == Kind.VARCHAR && table.shape.format().isIceberg()) {
      values[index] = json.render(null, ExactJson.write(object));
      return;
    } else if (type.kind() != Kind.VARIANT && type.kind() != Kind.OBJECT) {
      throw new Unstorable(
          "Column %s is %s, but Firn needs it as %s. Rename it."
              .formatted(
                  own.name(), type, table.shape.format().hasVariant() ? "a VARIANT" : "a STRING"));
    }
    values[index] = object;
  }

  private void placeMetadataColumns(SinkRecord record, List<SchemaAndValue> envelopeValues) {
    int next = 0;
    for (SchemaAndValue part : envelopeValues) {
      place(table.metadataMappings.get(next++), part.schema(), part.value());
    }
    for (MetadataColumn column : settings.metadataColumns()) {
      SchemaAndValue part = column.read(record);
      place(table.metadataMappings.get(next++), part.schema(), part.value());
    }
  }

  /** Returns false, having done nothing, if no part of the message can go as its bytes. */
  private boolean copy(ScannedObject message) {
    JsonCopier copier = table.copier;
    if (copier == null) {
      return false;
    }
    boolean copied =
        settings.schematized()
            ? copier.copyFields(
                message,
                values,
                field -> placeField(table.root, message.name(field), null, message.value(field)))
            : copier.copyWhole(message, values);
    if (copied) {
      json.counted(message.bytes());
    }
    return copied;
  }

  private void placeValue(@Nullable Schema schema, @Nullable Object value) {
    if (!settings.schematized()) {
      Object content =
          value == null && !settings.v4() && table.shape.format().hasVariant() ? Map.of() : value;
      place(table.whole, value == null ? null : schema, content);
    } else if (value instanceof Struct
        || (value instanceof Map<?, ?> map && JsonRenderer.isObject(schema, map))) {
      placeFields(table.root, schema, value);
    } else if (value != null) {
      place(table.whole, schema, value);
    }
  }

  /** A null struct has fields too, so that its columns do not wait for its first value. */
  private void placeFields(FieldMapping parent, @Nullable Schema schema, @Nullable Object value) {
    if (value instanceof Map<?, ?> map) {
      placedRepeatedKeys |= map instanceof RepeatedKeys;
      Schema elements = JsonRenderer.elementsOf(schema);
      for (Map.Entry<?, ?> entry : map.entrySet()) {
        placeField(parent, (String) entry.getKey(), elements, entry.getValue());
      }
    } else if (value instanceof Struct struct) {
      for (Field field : struct.schema().fields()) {
        placeField(parent, field.name(), field.schema(), JsonRenderer.valueOf(struct, field));
      }
    } else if (schema != null) {
      for (Field field : schema.fields()) {
        placeField(parent, field.name(), field.schema(), null);
      }
    }
  }

  private void placeField(
      FieldMapping parent, String name, @Nullable Schema schema, @Nullable Object value) {
    if (parent.path().size() < settings.flattenDepth() && canFlatten(schema, value)) {
      placeFields(table.child(parent, name), schema, value);
    } else {
      place(table.child(parent, name), schema, value);
    }
  }

  /** A map with a schema is not flattened, as its keys are data. Nor is {}, which would vanish. */
  private static boolean canFlatten(@Nullable Schema schema, @Nullable Object value) {
    if (schema != null) {
      return schema.type() == Schema.Type.STRUCT
          && (value == null || value instanceof Struct)
          && !schema.fields().isEmpty()
          && !NaturalType.isLogical(schema);
    }
    return value instanceof Map<?, ?> map && !map.isEmpty() && JsonRenderer.isObject(null, map);
  }

  /** Gives a field its column, plans a new column for it, or rescues it. */
  private void place(FieldMapping mapping, @Nullable Schema schema, @Nullable Object value) {
    FieldValue field = new FieldValue(mapping, schema, value);

    if (mapping.index() >= 0) {
      fields[mapping.index()] = resolveClash(fields[mapping.index()], field);
    } else if (mapping.refusal() != null) {
      rescue(field, mapping.refusal());
    } else if (!settings.schematized() && mapping.column().equals(Names.CONTENT)) {
      addContentColumn(field);
    } else if (!table.shape.evolvable()) {
      rescue(field, "has no column");
    } else if (field.value() != null || field.schema() != null) {
      planNewColumn(field);
    }
  }

  private void addContentColumn(FieldValue content) {
    if (!table.shape.evolvable()) {
      throw new Unstorable(
          "The table has no %s. Add that VARIANT column or, to fill a column for each field, set %s=true."
              .formatted(Names.CONTENT, RowSettings.SCHEMATIZATION));
    }
    if (table.shape.format().hasVariant()) {
      neededColumns().add(Layout.CONTENT);
    } else if (content.value() != null) {
      addColumn(content);
    }
  }

  private void planNewColumn(FieldValue field) {
    newFields = newFields == null ? new LinkedHashMap<>() : newFields;
    String name = Names.fold(field.mapping().column());
    FieldValue earlier = newFields.get(name);
    // RECORD_RESCUED is not counted, since it is what takes the fields beyond the limit.
    int columns = (needed != null ? needed.size() : fields.length) - (table.rescued < 0 ? 0 : 1);
    if (earlier != null || columns + newFields.size() < settings.maxColumns()) {
      newFields.put(name, resolveClash(earlier, field));
    } else {
      rescue(field, "would be a column beyond " + RowSettings.MAX_COLUMNS);
    }
  }

  private void addColumn(FieldValue field) {
    Column column =
        ColumnChoice.added(table, field.mapping().column(), field.schema(), field.value());
    if (column != null) {
      neededColumns().add(column);
    } else {
      rescue(field, "has no type that Iceberg format 2 could declare");
    }
  }

  /** Of two fields that map to one column, one is rescued. A null never displaces a value. */
  private FieldValue resolveClash(@Nullable FieldValue earlier, FieldValue field) {
    if (earlier == null) {
      return field;
    }
    boolean wins =
        (field.value() == null) == (earlier.value() == null)
            ? field.mapping().takesPrecedenceOver(earlier.mapping())
            : field.value() != null;
    rescue(
        wins ? earlier : field,
        "wants the same column as " + (wins ? field : earlier).mapping().label());
    return wins ? field : earlier;
  }

  private @Nullable Object coerce(int index, FieldValue field, Object sent) {
    Coercion coercion = table.coercions[index];
    Object value;
    try {
      value = coercion.apply(field.schema(), sent, json);
    } catch (Unstorable e) {
      if (settings.schematized() || index != table.whole.index()) {
        String problem = String.valueOf(e.getMessage());
        rescued()
            .add(new RescuedFields.Mismatch(field.mapping(), problem, true), field.schema(), sent);
        return null;
      }
      value =
          escaped(Names.CONTENT, "The value", e, () -> coercion.apply(field.schema(), sent, json));
    }
    if (value != Coercion.MISMATCH && !(table.limited[index] && Widening.isLarge(value))) {
      return value;
    }
    StructuredCoercion structured = table.structured[index];
    if (structured != null) {
      return coerceMembers(index, structured, field, sent);
    }
    Column changed =
        value == Coercion.MISMATCH
            ? ColumnChoice.widened(table, index, field.schema(), sent, json)
            : ColumnChoice.forLargeNumber(table, index);
    if (changed != null) {
      neededColumns().set(index, changed);
      return sent;
    }
    rescue(field, "does not fit its " + coercion.type() + " column");
    return null;
  }

  /**
   * Gives the part of the value that its structured type holds, and grows that or rescues the rest.
   */
  private @Nullable Object coerceMembers(
      int index, StructuredCoercion structured, FieldValue field, Object sent) {
    Column column = table.columns[index];
    TableShape shape = table.shape;
    StructuredCoercion.Parts parts;
    ColumnType grown;
    try {
      parts = structured.split(field.schema(), sent, json);
      if (parts.rest() == null) {
        return parts.stored();
      }
      // Snowflake changes a structured type only in an Iceberg table.
      grown =
          shape.evolvable() && shape.format().isIceberg()
              ? TypeGrowth.grow(column, field.schema(), sent, shape.format())
              : column.type();
    } catch (Unstorable e) {
      String problem = String.valueOf(e.getMessage());
      rescued()
          .add(new RescuedFields.Mismatch(field.mapping(), problem, true), field.schema(), sent);
      return null;
    }
    if (!grown.equals(column.type())) {
      neededColumns().set(index, column.withType(grown));
      return sent;
    }
    rescue(
        new FieldValue(field.mapping(), null, parts.rest()),
        "has a part that its column's structured type does not hold");
    return parts.stored();
  }

  /** A null that has no column loses nothing, since the row would say null anyway. */
  private void rescue(FieldValue field, String problem) {
    if (field.value() != null) {
      rescued()
          .add(
              new RescuedFields.Mismatch(field.mapping(), problem, false),
              field.schema(),
              field.value());
    }
  }

  private RescuedFields rescued() {
    rescue = rescue == null ? new RescuedFields(table, json) : rescue;
    return rescue;
  }

  private void fillMissing(int index, SinkRecord record) {
    Column column = table.columns[index];
    if (column.hasDefault() && fields[index] == null) {
      values[index] = Fit.DEFAULT;
    } else if (!column.nullable() && table.shape.evolvable()) {
      neededColumns().set(index, column.asNullable());
    } else if (!column.nullable()) {
      String remedy =
          record.value() == null
              ? "Skip tombstones with behavior.on.null.values=ignore"
              : "Correct the record";
      throw new Unstorable(
          "The record has no value for column %s, which is NOT NULL. %s, or drop the constraint. %s"
              .formatted(column.name(), remedy, table.shape.howToEvolve()));
    }
  }

  private void checkSize() {
    // The estimate is at least a sixth of the JSON, so most rows need not be measured.
    if (needed != null || json.estimatedBytes() <= MAX_ROW_BYTES / 6) {
      return;
    }
    long bytes = 0;
    for (int index = 0; index < values.length; index++) {
      Object value = CopiedJson.valueOf(values, index);
      if (value instanceof String || value instanceof Map || value instanceof List) {
        bytes += ExactJson.write(value).getBytes(UTF_8).length;
      } else if (value instanceof byte[] binary) {
        bytes += binary.length * 4L / 3;
      }
    }
    if (bytes > MAX_ROW_BYTES) {
      throw new Unstorable(
          "The row would be %s bytes as JSON, and the limit is %s. Send smaller records."
              .formatted(bytes, MAX_ROW_BYTES));
    }
  }

  private List<Column> neededColumns() {
    needed = needed == null ? new ArrayList<>(table.shape.columns()) : needed;
    return needed;
  }
}
