package io.firn.faults;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * A topic's records, each a function of its id, and the rows and alerts that they must become.
 *
 * @param stride records after which a new field appears
 * @param padding characters that make each record larger
 */
record Events(String topic, int partitions, int stride, int padding) {
  private static final long START = 1_700_000_000_000L;
  private static final int MILLIS_APART = 10;
  private static final int KEYS_PER_PARTITION = 3;
  private static final int WINDOW_MILLIS = 3_000;
  private static final int QUIET_MILLIS = 5_000;
  private static final int PRIME = 97;

  /** One rule that needs no memory, and one whose count is wrong if a replay loses its window. */
  static Map<String, String> rules() {
    String rule = "transforms.alerts.rules.";
    return Map.of(
        "transforms",
        "alerts",
        "transforms.alerts.type",
        "io.firn.alert.RaiseAlerts",
        "transforms.alerts.rules",
        "odd,burst",
        rule + "odd.when",
        "value.id % " + PRIME + " == 0",
        rule + "odd.message",
        "{{ value.id }}",
        rule + "burst.when",
        "value.failed",
        rule + "burst.window",
        WINDOW_MILLIS / 1000 + "s",
        rule + "burst.having",
        "window.count >= 3",
        rule + "burst.quiet",
        QUIET_MILLIS / 1000 + "s",
        rule + "burst.message",
        "{{ window.count }}");
  }

  ProducerRecord<byte[], byte[]> record(long id) {
    String value =
        "{\"id\":%d,\"failed\":%b,\"text\":\"row %d\",\"pad\":\"%s\",\"f%d\":%d}"
            .formatted(id, failed(id), id, "x".repeat(padding), id / stride, id);
    return new ProducerRecord<>(
        topic, partition(id), time(id), key(id).getBytes(UTF_8), value.getBytes(UTF_8));
  }

  void assertRows(Account account, long sent) {
    String doubled = "SELECT id FROM " + topic + " GROUP BY id HAVING COUNT(*) > 1";
    assertThat(account.query(doubled + " ORDER BY id LIMIT 20")).as("doubled rows").isEmpty();
    if (account.count(topic) != sent) {
      Set<Long> stored = new HashSet<>();
      account.query("SELECT id FROM " + topic).forEach(row -> stored.add(number(row, "ID")));
      assertThat(LongStream.range(0, sent).filter(id -> !stored.contains(id)).limit(20))
          .as("lost rows, of %d in all", sent - stored.size())
          .isEmpty();
    }
    List<String> own = new ArrayList<>();
    for (long field = 0; field * stride < sent; field++) {
      own.add(
          "CASE WHEN id >= %d AND id < %d THEN f%d = id ELSE f%d IS NULL END"
              .formatted(field * stride, (field + 1) * stride, field, field));
    }
    String wrong =
        """
        SELECT * FROM %s WHERE NOT COALESCE(text = 'row ' || id::varchar AND LENGTH(pad) = %d
          AND record_metadata:offset::int * %d + record_metadata:partition::int = id AND %s, FALSE)
        ORDER BY id LIMIT 5"""
            .formatted(topic, padding, partitions, String.join(" AND ", own));
    assertThat(account.query(wrong)).as("rows with a wrong value").isEmpty();
    assertThat(account.count(topic)).as("rows").isEqualTo(sent);
  }

  void assertAlerts(Account account, long sent) {
    Map<String, Integer> surplus = new HashMap<>();
    alerts(sent).forEach(alert -> surplus.put(alert, -1));
    for (Map<String, Object> row :
        account.query("SELECT rule_name, kafka_partition, kafka_offset, message FROM alerts")) {
      long id = number(row, "KAFKA_OFFSET") * partitions + number(row, "KAFKA_PARTITION");
      surplus.merge(alert(row.get("RULE_NAME"), id, row.get("MESSAGE")), 1, Integer::sum);
    }
    assertThat(surplus.entrySet().stream().filter(alert -> alert.getValue() != 0).limit(20))
        .as("alerts that are lost (-1), or doubled or false (1)")
        .isEmpty();
  }

  /** The alerts of a run that nothing interrupts, worked out the slow way. */
  List<String> alerts(long sent) {
    List<String> alerts = new ArrayList<>();
    Set<String> raised = new HashSet<>();
    int keys = partitions * KEYS_PER_PARTITION;
    for (long id = 0; id < sent; id++) {
      if (id % PRIME == 0) {
        alerts.add(alert("odd", id, id));
      }
      int count = 0;
      for (long past = id; past >= 0 && time(past) > time(id) - WINDOW_MILLIS; past -= keys) {
        count += failed(past) ? 1 : 0;
      }
      if (failed(id) && count >= 3 && raised.add(key(id) + " " + time(id) / QUIET_MILLIS)) {
        alerts.add(alert("burst", id, count));
      }
    }
    return alerts;
  }

  private static String alert(Object rule, long id, Object message) {
    return rule + " at " + id + " says " + message;
  }

  private static long number(Map<String, Object> row, String column) {
    return ((Number) row.get(column)).longValue();
  }

  private static boolean failed(long id) {
    return new SplittableRandom(id).nextInt(8) == 0;
  }

  private static long time(long id) {
    return START + id * MILLIS_APART;
  }

  private int partition(long id) {
    return (int) (id % partitions);
  }

  private String key(long id) {
    return "k" + id % ((long) partitions * KEYS_PER_PARTITION);
  }
}
