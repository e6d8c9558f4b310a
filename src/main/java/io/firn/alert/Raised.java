package io.firn.alert;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * A rule has fired. Building the alert costs far more, and waits until someone has room for it.
 *
 * @param occasion what tells it from the rule's other alerts on the partition: the offset, or the
 *     group and the start of the quiet bucket
 */
record Raised(
    Rule rule, @Nullable Instant time, Map<String, Object> window, List<Object> occasion) {

  Alert alert(String connector, int generation, SinkRecord record, long now, Watcher watcher) {
    String topic = record.originalTopic();
    int partition = record.originalKafkaPartition();
    List<Object> id =
        new ArrayList<>(List.of(connector, generation, rule.name(), topic, partition));
    id.addAll(occasion);
    return new Alert(
        Ids.hash(id.toArray()),
        connector,
        rule.name(),
        rule.severity(),
        rule.message().render(record, window, error -> watcher.failed(rule, error.getMessage())),
        time,
        Instant.ofEpochMilli(now),
        topic,
        partition,
        record.originalKafkaOffset(),
        Json.of(record.keySchema(), record.key(), Json.MAX_KEY),
        Json.of(record.valueSchema(), record.value(), Json.MAX_CONTENT),
        null);
  }
}
