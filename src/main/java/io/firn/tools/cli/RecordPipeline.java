package io.firn.tools.cli;

import io.firn.alert.RaiseAlerts;
import io.firn.common.Failure;
import io.firn.common.SettingsReader;
import io.firn.common.TransformSettings;
import io.firn.connect.ExactJsonConverter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.kafka.common.Configurable;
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

  private final Converter converter;
  private final List<Stage> stages = new ArrayList<>();

  @SuppressWarnings("unchecked") // Transforms and predicates are generic in the kind of record.
  RecordPipeline(Map<String, String> connector) {
    SettingsReader settings = new SettingsReader(connector);
    // The input is text, so a config with any other converter, such as Avro's, is read as JSON.
    converter =
        switch (settings.textOrEmpty("value.converter").replaceFirst(".*\\.", "")) {
          case "StringConverter" -> new StringConverter();
          case "JsonConverter" -> new JsonConverter();
          default -> new ExactJsonConverter();
        };
    converter.configure(settings.within("value.converter").entries(), false);
    for (TransformSettings transform : TransformSettings.chain(settings)) {
      SettingsReader own = transform.settings();
      Predicate<SinkRecord> applies = record -> true;
      if (own.has("predicate")) {
        org.apache.kafka.connect.transforms.predicates.Predicate<SinkRecord> predicate =
            plugin(
                settings,
                "predicates." + own.text("predicate"),
                org.apache.kafka.connect.transforms.predicates.Predicate.class);
        boolean negate = own.is("negate", "true");
        applies = record -> predicate.test(record) != negate;
      }
      stages.add(
          new Stage(
              applies, plugin(settings, "transforms." + transform.alias(), Transformation.class)));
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

  private static <T extends Configurable> T plugin(
      SettingsReader connector, String prefix, Class<T> kind) {
    SettingsReader settings = connector.within(prefix);
    String type = settings.textOrEmpty("type");
    try {
      Class<?> found = type.equals("RaiseAlerts") ? RaiseAlerts.class : Class.forName(type);
      T plugin = found.asSubclass(kind).getConstructor().newInstance();
      plugin.configure(settings.entries());
      return plugin;
    } catch (ReflectiveOperationException | ClassCastException e) {
      throw Failure.fatal(
          "Cannot load '%s' (%s.type). This command has Kafka's own transforms and predicates, by their full class names. Leave any other out of a copy of the config, and give the records as it would leave them."
              .formatted(type, prefix));
    }
  }
}
