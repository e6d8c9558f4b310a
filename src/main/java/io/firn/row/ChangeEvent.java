package io.firn.row;

import static io.firn.row.MetadataColumn.field;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * A Debezium event taken out of its envelope: the value is the changed row itself. The rest goes to
 * two columns, whose contents are a stored format that the view of current rows reads.
 */
public final class ChangeEvent extends SinkRecord {
  public static final String OPERATION = "RECORD_OPERATION";
  public static final String CHANGE = "RECORD_CHANGE";

  static final List<MetadataColumn> COLUMNS =
      List.of(
          new MetadataColumn("operation", null, OPERATION),
          new MetadataColumn("change", null, CHANGE));

  private static final Map<String, String> OPERATIONS =
      Map.of("r", "snapshot", "c", "insert", "u", "update", "d", "delete", "t", "truncate");
  private static final SchemaAndValue NO_COLUMNS = new SchemaAndValue(null, Map.of());

  final String operation;
  final Map<String, @Nullable Object> change = new LinkedHashMap<>();

  /**
   * Opens the envelope.
   *
   * @param generation the topic's entry in {@code firn.generation}, or 0
   * @throws Unstorable if the record is no change event
   */
  public static ChangeEvent of(SinkRecord record, int generation) {
    SchemaAndValue envelope = new SchemaAndValue(record.valueSchema(), record.value());
    if (record.value() == null) {
      // Compaction may have removed the delete before it, so a tombstone must count as one.
      return new ChangeEvent(record, generation, "tombstone", SchemaAndValue.NULL, envelope);
    }
    String operation = OPERATIONS.get(String.valueOf(field(envelope, "op").value()));
    if (operation == null) {
      throw notAnEvent(envelope);
    }
    boolean live = !operation.equals("delete") && !operation.equals("truncate");
    SchemaAndValue row = field(envelope, live ? "after" : "before");
    if (!live && row.value() == null) {
      row = NO_COLUMNS;
    } else if (!(row.value() instanceof Struct || row.value() instanceof Map)) {
      throw notAnEvent(envelope);
    }
    return new ChangeEvent(record, generation, operation, row, envelope);
  }

  private ChangeEvent(
      SinkRecord record,
      int generation,
      String operation,
      SchemaAndValue row,
      SchemaAndValue envelope) {
    super(
        record.topic(),
        record.kafkaPartition(),
        record.keySchema(),
        record.key(),
        row.schema(),
        row.value(),
        record.kafkaOffset(),
        record.timestamp(),
        record.timestampType(),
        record.headers());
    this.operation = operation;
    change.put("topic", record.originalTopic());
    change.put("generation", generation);
    change.put("partition", record.originalKafkaPartition());
    change.put("offset", record.originalKafkaOffset());
    change.put("read_us", readMicros(envelope, record));
    if (!operation.equals("truncate")) {
      change.put("key", keyText(record));
    }
    SchemaAndValue source = field(envelope, "source");
    if (source.value() != null) {
      change.put("source", json("The event's source", source.schema(), source.value()));
    }
  }

  private static Unstorable notAnEvent(SchemaAndValue value) {
    return new Unstorable(
        isSchemaWithPayload(value.value())
            ? "The value is JSON with a schema and a payload. Set value.converter=org.apache.kafka.connect.json.JsonConverter and value.converter.schemas.enable=true."
            : "The value is not a Debezium change event with op, before and after, as firn.cdc expects. Read only the topics of tables, with a value.converter that parses them and no transform that unwraps them.");
  }

  /** When Debezium read the change. The database's own time can run against its commit order. */
  private static long readMicros(SchemaAndValue envelope, SinkRecord record) {
    if (field(envelope, "ts_us").value() instanceof Number micros) {
      return micros.longValue();
    } else if (field(envelope, "ts_ms").value() instanceof Number millis) {
      return millis.longValue() * 1000;
    }
    // The end of the millisecond, since the record was sent after all that was read before it.
    return record.timestamp() == null ? 0 : record.timestamp() * 1000 + 999;
  }

  /** The same text whichever converter read the key, and whatever becomes of the key's schema. */
  private static String keyText(SinkRecord record) {
    Object key = record.key();
    try {
      if (key instanceof String text) {
        key = ExactJson.parse(text.getBytes(UTF_8));
      } else if (key instanceof byte[] bytes) {
        key = ExactJson.parse(bytes);
      }
    } catch (DataException e) {
      // A key that is not JSON stands for itself.
    }
    key = json("The key", record.keySchema(), key);
    if (key instanceof Map<?, ?> map && isSchemaWithPayload(map)) {
      key = map.get("payload");
    }
    if (key == null) {
      throw new Unstorable(
          "The change event has no key, so later changes could not be matched to its row. Give the source table a primary key, or name its key in Debezium's message.key.columns.");
    }
    return ExactJson.write(key instanceof Map<?, ?> map ? new TreeMap<>(map) : key);
  }

  private static boolean isSchemaWithPayload(@Nullable Object value) {
    return value instanceof Map<?, ?> map
        && map.keySet().equals(Set.of("schema", "payload"))
        && (map.get("schema") == null || map.get("schema") instanceof Map);
  }

  private static @Nullable Object json(
      String part, @Nullable Schema schema, @Nullable Object value) {
    try {
      return JsonRenderer.toJson(schema, value);
    } catch (Unstorable e) {
      throw e.in(part);
    }
  }
}
