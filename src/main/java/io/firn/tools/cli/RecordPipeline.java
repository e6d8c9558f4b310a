package io.firn.tools.cli;

import io.firn.alert.RaiseAlerts;
import io.firn.common.Failure;
import io.firn.connect.ExactJsonConverter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.json.JsonConverter;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.storage.Converter;
import org.apache.kafka.connect.storage.StringConverter;
import org.apache.kafka.connect.transforms.Transformation;
import org.jspecify.annotations.Nullable;

/** A connector's value converter and transforms, run as a worker would run them. */
final class RecordPipeline {
  private record Stage(Predicate<SinkRecord> applies, Transformation<SinkRecord> transform) {}

  private final AbstractConfig config;
  private final Map<String, String> settings;
  private final Converter converter;
  private final List<Stage> stages = new ArrayList<>();

  @SuppressWarnings("unchecked") // Transforms and predicates are generic in the kind of record.
  RecordPipeline(Map<String, String> settings) {
    this.settings = settings;
    this.config = new AbstractConfig(new ConfigDef(), settings, false);
    // Lines of text stand in for the records of any other converter, such as Avro's.
    converter =
        switch (setting("value.converter").replaceFirst(".*\\.", "")) {
          case "StringConverter" -> new StringConverter();
          case "JsonConverter" -> new JsonConverter();
          default -> new ExactJsonConverter();
        };
    converter.configure(config.originalsWithPrefix("value.converter."), false);
    for (String alias : aliases()) {
      String prefix = "transforms." + alias + ".";
      Predicate<SinkRecord> applies = record -> true;
      if (!setting(prefix + "predicate").isEmpty()) {
        org.apache.kafka.connect.transforms.predicates.Predicate<SinkRecord> predicate =
            plugin(
                "predicates." + setting(prefix + "predicate") + ".",
                org.apache.kafka.connect.transforms.predicates.Predicate.class);
        boolean negate = Boolean.parseBoolean(setting(prefix + "negate"));
        applies = record -> predicate.test(record) != negate;
      }
      stages.add(new Stage(applies, plugin(prefix, Transformation.class)));
    }
  }

  SchemaAndValue convert(String topic, byte[] value) {
    return converter.toConnectData(topic, value);
  }

  /** Null if a transform drops the record. */
  @Nullable SinkRecord transform(SinkRecord original) {
    SinkRecord record = original;
    for (Stage stage : stages) {
      if (record != null && stage.applies().test(record)) {
        record = stage.transform().apply(record);
      }
    }
    return record;
  }

  private List<String> aliases() {
    return Arrays.stream(setting("transforms").split(","))
        .map(String::strip)
        .filter(alias -> !alias.isEmpty())
        .distinct()
        .toList();
  }

  private <T extends Configurable> T plugin(String prefix, Class<T> kind) {
    String type = setting(prefix + "type");
    try {
      Class<?> found = type.equals("RaiseAlerts") ? RaiseAlerts.class : Class.forName(type);
      T plugin = found.asSubclass(kind).getConstructor().newInstance();
      plugin.configure(config.originalsWithPrefix(prefix));
      return plugin;
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw Failure.fatal(
          "Cannot load '%s' (%stype). This command has Kafka's own transforms and predicates, by their full class names. Leave any other out of a copy of the config, and give the records as it would leave them."
              .formatted(type, prefix));
    }
  }

  private String setting(String key) {
    return settings.getOrDefault(key, "").strip();
  }
}
