package io.firn.benchmark;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.firn.testing.SchemaRegistry;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import org.apache.avro.Schema;
import org.apache.avro.SchemaBuilder;
import org.apache.avro.generic.GenericData;

/** Seeded shop events in one format, bound for one layout. Wide ones repeat the twelve fields. */
final class Workload {
  enum Format {
    JSON,
    AVRO
  }

  enum Layout {
    COLUMNS,
    CONTENT
  }

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final List<String> EVENTS = List.of("view", "search", "add_to_cart", "checkout");
  private static final List<String> COUNTRIES = List.of("US", "DE", "GB", "JP", "BR", "IN", "FR");
  private static final List<String> AGENTS =
      List.of(
          "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
          "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) AppleWebKit/605.1.15",
          "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0");

  final Format format;
  final Layout layout;
  final int fields;
  private final SchemaRegistry registry;
  private final Random random = new Random(1);
  private final Schema schema;

  Workload(Format format, Layout layout, int fields, SchemaRegistry registry) {
    this.format = format;
    this.layout = layout;
    this.fields = fields;
    this.registry = registry;
    List<Schema.Field> avro = new ArrayList<>();
    event(0).forEach((name, value) -> avro.add(new Schema.Field(name, typeOf(value))));
    schema = Schema.createRecord("Event" + fields, null, "shop", false, avro);
  }

  /** The converter and layout, the same for every sink. */
  Map<String, String> settings() {
    Map<String, String> settings =
        new HashMap<>(
            format == Format.AVRO
                ? registry.converterSettings()
                : Map.of(
                    "value.converter", "org.apache.kafka.connect.json.JsonConverter",
                    "value.converter.schemas.enable", "false"));
    settings.put("key.converter", "org.apache.kafka.connect.storage.StringConverter");
    settings.put("snowflake.enable.schematization", Boolean.toString(layout == Layout.COLUMNS));
    return settings;
  }

  /** The table that Firn makes for these records, for a sink that cannot. */
  String createTable(String table) {
    String columns =
        layout == Layout.CONTENT
            ? "record_content VARIANT"
            : schema.getFields().stream()
                .map(field -> field.name() + " " + sqlType(field.schema()))
                .collect(joining(", "));
    return "CREATE TABLE %s (record_metadata VARIANT, %s)".formatted(table, columns);
  }

  byte[] record(long id) throws IOException {
    Map<String, Object> event = event(id);
    if (format == Format.JSON) {
      return JSON.writeValueAsBytes(event);
    }
    GenericData.Record record = new GenericData.Record(schema);
    event.forEach(record::put);
    return registry.serialize(record);
  }

  private Map<String, Object> event(long id) {
    Map<String, Object> event = new LinkedHashMap<>();
    for (int copy = 0; event.size() < fields; copy++) {
      for (Map.Entry<String, Object> field : twelveFields(id)) {
        if (event.size() < fields) {
          event.put(copy == 0 ? field.getKey() : field.getKey() + "_" + copy, field.getValue());
        }
      }
    }
    return event;
  }

  private List<Map.Entry<String, Object>> twelveFields(long id) {
    return List.of(
        Map.entry("id", id),
        Map.entry("user_id", random.nextLong(10_000_000)),
        Map.entry("event", pick(EVENTS)),
        Map.entry("amount", random.nextInt(100_000) / 100.0),
        Map.entry("quantity", random.nextLong(1, 10)),
        Map.entry("country", pick(COUNTRIES)),
        Map.entry("session_id", new UUID(random.nextLong(), random.nextLong()).toString()),
        Map.entry("url", "https://shop.example/catalog/items/" + random.nextInt(1_000_000)),
        Map.entry("agent", pick(AGENTS)),
        Map.entry("created", Instant.ofEpochMilli(1_750_000_000_001L + id * 7).toString()),
        Map.entry("member", random.nextBoolean()),
        Map.entry("tags", List.of(pick(EVENTS), "campaign-" + random.nextInt(100))));
  }

  private String pick(List<String> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  private static Schema typeOf(Object value) {
    if (value instanceof List) {
      return SchemaBuilder.array().items().stringType();
    }
    return GenericData.get().induce(value);
  }

  private static String sqlType(Schema type) {
    return switch (type.getType()) {
      case LONG -> "NUMBER";
      case STRING -> "VARCHAR";
      default -> type.getType().name();
    };
  }

  @Override
  public String toString() {
    return "%s, %d fields, %s"
        .formatted(
            format == Format.AVRO ? "Avro" : "JSON",
            fields,
            layout == Layout.COLUMNS ? "a column each" : "RECORD_CONTENT");
  }
}
