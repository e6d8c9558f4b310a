package io.firn.delivery;

import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.LONG;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import io.firn.common.SettingGroup;
import io.firn.common.SettingsReader;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;

/** The settings that govern buffering, recovery and bad records. */
public final class DeliverySettings {
  public static final SettingGroup KEYS = new SettingGroup("Delivery");
  public static final String GENERATION =
      KEYS.key("firn.generation", LIST, "", MEDIUM)
          .doc(
              "Raise a topic's number, as in `orders:1`, after the topic was recreated or the connector moved to another cluster. The topic then gets fresh channels and alert ids, and starts from the consumer group's offsets. Never lower it.");
  static final String BUFFER_BYTES =
      KEYS.key("firn.buffer.bytes", LONG, 0L, MEDIUM)
          .atLeast(0)
          .doc(
              "How much one task may hold in rows that Snowflake has not committed. At half of it the task flushes early, and at all of it the task pauses its partitions. 0 means an equal share, among the worker's tasks, of a third of its heap, counting the copies made in sending; at most a sixteenth of the heap and 256 MB.");
  static final String STALL_TIMEOUT =
      KEYS.key("firn.stall.timeout.ms", LONG, 30_000L, LOW)
          .atLeast(1000)
          .doc(
              "How long past the flush lag a row may stay uncommitted before its channel is reopened and the row is sent again.");
  static final String RETRY_TIMEOUT =
      KEYS.key("firn.retry.timeout.ms", LONG, 3_600_000L, LOW)
          .atLeast(1000)
          .doc(
              "How long a channel may keep failing, with nothing committed, before the task fails with the last error. A connector with rules logs that error instead, and keeps trying, so that its alerts go on.");
  private static final String JMX =
      KEYS.key("jmx", BOOLEAN, true, LOW).doc("Whether to publish metrics over JMX.");
  public static final String AUTOCREATE =
      KEYS.key("snowflake.autocreate.table.type", STRING, "snowflake", LOW)
          .oneOf("snowflake", "none", "iceberg")
          .doc(
              "`snowflake` creates a topic's table when it is missing, and `none` fails the task instead. `iceberg` is refused.");

  private static final Pattern GENERATION_ENTRY = Pattern.compile("([\\w.-]+)\\s*:\\s*(\\d{1,9})");

  private final Map<String, Integer> generations;
  private final long bufferBytes;
  private final Duration stallTimeout;
  private final Duration retryTimeout;
  private final boolean tolerant;
  private final boolean createsTables;
  private final boolean jmx;

  public DeliverySettings(SettingsReader settings) {
    AbstractConfig config = settings.values(KEYS);
    generations = readGenerations(settings, config.getList(GENERATION));
    bufferBytes = config.getLong(BUFFER_BYTES);
    stallTimeout = Duration.ofMillis(config.getLong(STALL_TIMEOUT));
    retryTimeout = Duration.ofMillis(config.getLong(RETRY_TIMEOUT));
    tolerant = settings.is("errors.tolerance", "all");
    createsTables = !settings.is(AUTOCREATE, "none");
    jmx = config.getBoolean(JMX);
  }

  private static Map<String, Integer> readGenerations(
      SettingsReader settings, List<String> entries) {
    List<String> topics = settings.list("topics");
    Map<String, Integer> generations = new HashMap<>();
    for (String entry : entries) {
      Matcher parts = GENERATION_ENTRY.matcher(entry);
      if (!parts.matches()
          || generations.put(parts.group(1), Integer.valueOf(parts.group(2))) != null) {
        settings.problem(
            GENERATION,
            "'%s' is wrong. Write each topic once, as topic:number, for example orders:1."
                .formatted(entry));
      } else if (!topics.isEmpty() && !topics.contains(parts.group(1))) {
        settings.problem(
            GENERATION,
            "'%s' is not in topics. Name the topic as Kafka does, before any transform."
                .formatted(parts.group(1)));
      }
    }
    return generations;
  }

  public int generation(String topic) {
    return generations.getOrDefault(topic, 0);
  }

  /** The limit that the user set, or 0. */
  long bufferBytes() {
    return bufferBytes;
  }

  Duration stallTimeout() {
    return stallTimeout;
  }

  Duration retryTimeout() {
    return retryTimeout;
  }

  /** Whether bad records are reported and passed over, rather than failing the task. */
  boolean tolerant() {
    return tolerant;
  }

  public boolean createsTables() {
    return createsTables;
  }

  boolean jmx() {
    return jmx;
  }
}
