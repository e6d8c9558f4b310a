package io.firn.connect;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.common.Version;
import io.firn.row.ExactJson;
import io.firn.row.JsonRenderer;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.DataException;
import org.apache.kafka.connect.storage.Converter;
import org.jspecify.annotations.Nullable;

/**
 * Reads schemaless JSON without losing digits. It gives the same values as Connect's JsonConverter
 * with {@code schemas.enable=false}, except that a number which JsonConverter would round or
 * overflow becomes a BigDecimal.
 */
public final class ExactJsonConverter implements Converter, Versioned {
  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public void configure(Map<String, ?> settings, boolean isKey) {
    if (String.valueOf(settings.get("schemas.enable")).strip().equalsIgnoreCase("true")) {
      throw new ConfigException(
          (isKey ? "key" : "value")
              + ".converter.schemas.enable is true, but ExactJsonConverter reads plain JSON."
              + " Remove the setting or, if the records have a schema and a payload, use"
              + " org.apache.kafka.connect.json.JsonConverter.");
    }
  }

  @Override
  public SchemaAndValue toConnectData(String topic, byte @Nullable [] json) {
    try {
      return json == null ? SchemaAndValue.NULL : new SchemaAndValue(null, ExactJson.parse(json));
    } catch (DataException e) {
      throw new DataException(
          e.getMessage()
              + ", in a record of topic "
              + topic
              + ". If the topic holds plain text or Avro, set the converter for that. To set such records aside, set errors.tolerance=all and errors.deadletterqueue.topic.name.");
    }
  }

  @Override
  public byte @Nullable [] fromConnectData(
      String topic, @Nullable Schema schema, @Nullable Object value) {
    return value == null
        ? null
        : ExactJson.write(JsonRenderer.toJson(schema, value)).getBytes(UTF_8);
  }
}
