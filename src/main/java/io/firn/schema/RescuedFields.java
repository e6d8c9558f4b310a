package io.firn.schema;

import io.firn.row.JsonRenderer;
import io.firn.row.Names;
import io.firn.row.RowSettings;
import io.firn.row.Unstorable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/** The RECORD_RESCUED of one row: the fields that could not have their columns. */
final class RescuedFields {
  /** What is wrong with a field; the problem completes a sentence that starts with it. */
  record Mismatch(FieldMapping mapping, String problem) {
    @Override
    public String toString() {
      return "Field " + mapping.label() + " " + problem;
    }
  }

  private final List<Mismatch> mismatches = new ArrayList<>();
  private final ColumnIndex table;
  private final JsonRenderer json;
  private final Map<List<String>, Map<String, @Nullable Object>> objects = new HashMap<>();

  RescuedFields(ColumnIndex table, JsonRenderer json) {
    this.table = table;
    this.json = json;
  }

  /** Throws Unstorable if the settings or the table allow no rescue. */
  void add(Mismatch mismatch, @Nullable Schema schema, Object value) {
    TableShape shape = table.shape;
    if (!table.settings.rescues() || (!shape.evolvable() && table.rescued < 0)) {
      String remedy =
          shape.evolvable()
              ? "Correct the record, or set %s=rescue to keep such fields in %s."
                  .formatted(RowSettings.ON_MISMATCH, Names.RESCUED)
              : "Correct the record or the table. With %s=rescue, a VARIANT column %s would take such fields. %s"
                  .formatted(RowSettings.ON_MISMATCH, Names.RESCUED, shape.howToEvolve());
      throw new Unstorable(mismatch + ". " + remedy);
    }
    mismatches.add(mismatch);
    try {
      put(mismatch.mapping().path(), json.render(schema, value));
    } catch (Unstorable e) {
      throw e.in("Field " + mismatch.mapping().label());
    }
  }

  List<Mismatch> mismatches() {
    return mismatches;
  }

  /** A flattened field keeps its nesting: {@code {"address": {"city": 5}}}. */
  Object object() {
    return objectAt(List.of());
  }

  private void put(List<String> path, @Nullable Object value) {
    int last = path.size() - 1;
    if (objectAt(path.subList(0, last)).put(json.key(path.get(last)), value) != null) {
      throw new Unstorable("has a name that is already taken in " + Names.RESCUED);
    }
  }

  private Map<String, @Nullable Object> objectAt(List<String> path) {
    Map<String, @Nullable Object> object = objects.get(path);
    if (object == null) {
      object = new LinkedHashMap<>();
      objects.put(path, object);
      if (!path.isEmpty()) {
        put(path, object);
      }
    }
    return object;
  }
}
