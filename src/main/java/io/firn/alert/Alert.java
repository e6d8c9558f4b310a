package io.firn.alert;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * One row of the alerts table. The topic, partition and offset are the record's original ones.
 *
 * @param key JSON text, as are the content and the context
 */
public record Alert(
    String id,
    String connector,
    String rule,
    String severity,
    String message,
    @Nullable Instant eventTime,
    Instant raisedAt,
    String topic,
    int partition,
    long offset,
    @Nullable String key,
    @Nullable String content,
    @Nullable String context) {

  Alert withContext(String json) {
    return new Alert(
        id, connector, rule, severity, message, eventTime, raisedAt, topic, partition, offset, key,
        content, json);
  }

  /** At least its size in UTF-8. */
  int bytes() {
    int fixed = 1000 + 3 * connector.length();
    return fixed
        + Json.bytes(message)
        + Json.bytes(key)
        + Json.bytes(content)
        + Json.bytes(context);
  }
}
