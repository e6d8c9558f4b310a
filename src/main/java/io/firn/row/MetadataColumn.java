package io.firn.row;

import java.util.ArrayList;
import java.util.Date;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Field;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Timestamp;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * One entry of {@code firn.metadata.columns}.
 *
 * @param source key, timestamp, topic, partition or offset
 * @param keyField the one field of the key that is wanted, if any
 * @param column as Snowflake stores it
 */
public record MetadataColumn(String source, @Nullable String keyField, String column) {
  private static final Pattern ENTRY =
      Pattern.compile(
          "(?iU)\\s*(?:(key|timestamp|topic|partition|offset)|key\\.([^:]+?))\\s*:\\s*(\".+\"|[\\w$]+)\\s*");

  /** Throws IllegalArgumentException saying what is wrong with an entry. */
  static List<MetadataColumn> parse(List<String> reserved, List<String> entries) {
    List<MetadataColumn> columns = new ArrayList<>();
    Set<String> taken = new HashSet<>(Set.of(Names.METADATA, Names.CONTENT, Names.RESCUED));
    taken.addAll(reserved);
    for (String entry : entries) {
      if (entry.isBlank()) {
        continue;
      }
      Matcher parts = ENTRY.matcher(entry);
      if (!parts.matches()) {
        throw new IllegalArgumentException(
            "'"
                + entry
                + "' must be source:column, such as timestamp:EVENT_TIME. The sources are key,"
                + " key.FIELD, timestamp, topic, partition and offset.");
      }
      String column = Names.normalize(parts.group(3));
      if (!Names.isUsableForColumn(column) || !taken.add(Names.fold(column))) {
        throw new IllegalArgumentException(
            "'" + entry + "' names a column that is reserved or already used. Choose another.");
      }
      String source = parts.group(1) == null ? "key" : parts.group(1).toLowerCase(Locale.ROOT);
      columns.add(new MetadataColumn(source, parts.group(2), column));
    }
    return List.copyOf(columns);
  }

  /** What the record has for this column. */
  @SuppressWarnings("JavaUtilDate") // Connect's own representation
  public SchemaAndValue read(SinkRecord record) {
    return switch (source) {
      case "timestamp" ->
          new SchemaAndValue(
              Timestamp.SCHEMA, record.timestamp() == null ? null : new Date(record.timestamp()));
      case "topic" -> new SchemaAndValue(Schema.STRING_SCHEMA, record.topic());
      case "partition" -> new SchemaAndValue(Schema.INT32_SCHEMA, record.kafkaPartition());
      case "offset" -> new SchemaAndValue(Schema.INT64_SCHEMA, record.kafkaOffset());
      default -> key(record.keySchema(), record.key());
    };
  }

  private SchemaAndValue key(@Nullable Schema schema, @Nullable Object key) {
    if (keyField == null || key == null) {
      return keyField == null ? new SchemaAndValue(schema, key) : SchemaAndValue.NULL;
    } else if (key instanceof Map || key instanceof Struct) {
      return field(new SchemaAndValue(schema, key), keyField);
    }
    throw new Unstorable(
        "The key has no fields, but firn.metadata.columns asks for key."
            + keyField
            + ". Set key.converter to one that parses the key.");
  }

  /** A field of a map or struct. Any other value has none. */
  public static SchemaAndValue field(SchemaAndValue object, String name) {
    if (object.value() instanceof Map<?, ?> map) {
      return new SchemaAndValue(JsonRenderer.elementsOf(object.schema()), map.get(name));
    } else if (object.value() instanceof Struct struct && struct.schema().field(name) != null) {
      Field field = struct.schema().field(name);
      return new SchemaAndValue(field.schema(), JsonRenderer.valueOf(struct, field));
    }
    return SchemaAndValue.NULL;
  }
}
