package io.firn.schema;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.row.Coercion;
import io.firn.row.ColumnType;
import io.firn.row.ColumnType.Kind;
import io.firn.row.ExactJson;
import io.firn.row.JsonRenderer;
import io.firn.row.Names;
import io.firn.row.RecordMetadata;
import io.firn.row.RowSettings;
import io.firn.row.Unstorable;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * One attempt to make a record into a row. It ends in the row, or in the columns it needs first.
 */
final class RowBuilder {
  /** Under both services' limits for one value, so no value needs a check of its own. */
  static final int MAX_ROW_BYTES = 16_000_000;

  /** About the heap that a boxed number or a time takes. */
  private static final int VALUE_BYTES = 24;

  private final ColumnIndex slots;
  private final RowSettings settings;
  private final JsonRenderer json;
  private final @Nullable FieldValue[] cells;
  private final @Nullable Object[] values;
  private @Nullable Map<String, FieldValue> newcomers;
  private @Nullable RescuedFields rescue;
  private @Nullable List<Column> needed;

  /** Throws Unstorable if the record is a bad one. */
  RowBuilder(ColumnIndex slots, SinkRecord record) {
    this.slots = slots;
    settings = slots.settings;
    json = new JsonRenderer(settings.v4());
    cells = new FieldValue[slots.columns.length];
    values = new Object[cells.length];
    addMetadata(record);
    FieldValue.split(record, slots, this::place);
    if (newcomers != null) {
      newcomers.values().forEach(cell -> needs().add(cell.newColumn()));
    }
    for (int slot = 0; slot < cells.length; slot++) {
      FieldValue cell = cells[slot];
      if (cell != null && cell.value() != null) {
        values[slot] = coerce(slot, cell, cell.value());
      }
    }
    if (rescue != null) {
      putOwn(slots.rescued, TableLayout.RESCUED, rescue.object());
    }
    for (int slot = 0; slot < values.length; slot++) {
      if (values[slot] == null) {
        leaveEmpty(slot, record);
      }
    }
    checkSize();
  }

  /** All the columns of the table as it must become, if it must change before the next attempt. */
  Optional<List<Column>> needed() {
    return Optional.ofNullable(needed);
  }

  Fit.Row row() {
    long bytes = json.weight() + RecordMetadata.BYTES + (long) VALUE_BYTES * values.length;
    return new Fit.Row(values, (int) Math.min(bytes, Integer.MAX_VALUE), rescue != null);
  }

  List<RescuedFields.Mismatch> mismatches() {
    return rescue == null ? List.of() : rescue.mismatches;
  }

  private void addMetadata(SinkRecord record) {
    RecordMetadata metadata = settings.metadata();
    if (metadata != null && (slots.metadata >= 0 || slots.shape.evolvable())) {
      Object object;
      try {
        object = metadata.of(record, json);
      } catch (Unstorable e) {
        throw e.in("The key or a header");
      }
      putOwn(slots.metadata, TableLayout.METADATA, object);
    }
  }

  /** Fills one of Firn's own columns with a JSON object. */
  private void putOwn(int slot, Column own, Object object) {
    if (slot < 0) {
      needs().add(own);
      return;
    }
    ColumnType type = slots.columns[slot].type();
    if (type.kind() != Kind.VARIANT && type.kind() != Kind.OBJECT) {
      throw new Unstorable(
          "Column %s is %s, but Firn needs it as a VARIANT. Rename it."
              .formatted(own.name(), type));
    }
    values[slot] = object;
  }

  private void place(FieldValue cell) {
    FieldMapping route = cell.route();
    if (route.slot() >= 0) {
      cells[route.slot()] = winner(cells[route.slot()], cell);
    } else if (route.refusal() != null) {
      rescue(cell, route.refusal());
    } else if (!settings.schematized() && route.column().equals(Names.CONTENT)) {
      addContentColumn();
    } else if (!slots.shape.evolvable()) {
      rescue(cell, "has no column");
    } else if (cell.value() != null || cell.schema() != null) {
      admit(cell);
    }
  }

  private void addContentColumn() {
    if (!slots.shape.evolvable()) {
      throw new Unstorable(
          "The table has no %s. Add that VARIANT column or, to fill a column for each field, set %s=true."
              .formatted(Names.CONTENT, RowSettings.SCHEMATIZATION));
    }
    needs().add(TableLayout.CONTENT);
  }

  private void admit(FieldValue cell) {
    newcomers = newcomers == null ? new LinkedHashMap<>() : newcomers;
    String name = Names.fold(cell.route().column());
    FieldValue rival = newcomers.get(name);
    // RECORD_RESCUED is not counted, since it is what takes the fields beyond the limit.
    int columns = (needed != null ? needed.size() : cells.length) - (slots.rescued < 0 ? 0 : 1);
    if (rival != null || columns + newcomers.size() < settings.maxColumns()) {
      newcomers.put(name, winner(rival, cell));
    } else {
      rescue(cell, "would be a column beyond " + RowSettings.MAX_COLUMNS);
    }
  }

  private FieldValue winner(@Nullable FieldValue earlier, FieldValue cell) {
    if (earlier == null) {
      return cell;
    }
    boolean wins = cell.outranks(earlier);
    rescue(
        wins ? earlier : cell,
        "wants the same column as " + (wins ? cell : earlier).route().label());
    return wins ? cell : earlier;
  }

  private @Nullable Object coerce(int slot, FieldValue cell, Object sent) {
    Coercion coercion = slots.coercions[slot];
    Object value;
    try {
      value = coercion.apply(cell.schema(), sent, json);
    } catch (Unstorable e) {
      throw e.in("Field " + cell.route().label());
    }
    if (value != Coercion.MISMATCH) {
      return value;
    }
    Column column = slots.columns[slot];
    Coercion wider = new Coercion(column.type().widest(), coercion.origin(), false);
    if (slots.shape.evolvable()
        && !wider.type().equals(column.type())
        && wider.apply(cell.schema(), sent, json) != Coercion.MISMATCH) {
      needs().set(slot, column.withType(wider.type()));
      return sent;
    }
    rescue(cell, "does not fit its " + column.type() + " column");
    return null;
  }

  /** A null that has no column loses nothing, since the row would say null anyway. */
  private void rescue(FieldValue cell, String problem) {
    if (cell.value() != null) {
      rescue = rescue == null ? new RescuedFields(slots, json) : rescue;
      rescue.add(cell, problem);
    }
  }

  private void leaveEmpty(int slot, SinkRecord record) {
    Column column = slots.columns[slot];
    if (column.hasDefault() && cells[slot] == null) {
      values[slot] = Fit.DEFAULT;
    } else if (!column.nullable() && slots.shape.evolvable()) {
      needs().set(slot, column.asNullable());
    } else if (!column.nullable()) {
      String remedy =
          record.value() == null
              ? "Skip tombstones with behavior.on.null.values=ignore"
              : "Correct the record";
      throw new Unstorable(
          "The record has no value for column %s, which is NOT NULL. %s, or drop the constraint. %s"
              .formatted(column.name(), remedy, slots.shape.howToEvolve()));
    }
  }

  private void checkSize() {
    if (needed != null || json.weight() <= MAX_ROW_BYTES / 6) {
      return;
    }
    long bytes = 0;
    for (Object value : values) {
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

  private List<Column> needs() {
    needed = needed == null ? new ArrayList<>(slots.shape.columns()) : needed;
    return needed;
  }
}
