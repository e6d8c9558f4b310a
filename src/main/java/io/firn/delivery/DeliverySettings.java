package io.firn.delivery;

import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Width;
import org.apache.kafka.common.config.ConfigException;

/** The settings that govern buffering, recovery and bad records. */
public final class DeliverySettings {
  public static final String GENERATION = "firn.generation";
  static final String BUFFER_BYTES = "firn.buffer.bytes";
  static final String STALL_TIMEOUT = "firn.stall.timeout.ms";
  static final String RETRY_TIMEOUT = "firn.retry.timeout.ms";
  static final String AUTOCREATE = "snowflake.autocreate.table.type";
  private static final String JMX = "jmx";

  private static final Pattern GENERATION_ENTRY = Pattern.compile("([\\w.-]+)\\s*:\\s*(\\d{1,9})");

  private final Map<String, Integer> generations;
  private final long bufferBytes;
  private final Duration stallTimeout;
  private final Duration retryTimeout;
  private final boolean tolerant;
  private final boolean createsTables;
  private final boolean jmx;

  public static void define(ConfigDef definition) {
    String group = "Delivery";
    definition
        .define(
            GENERATION,
            ConfigDef.Type.LIST,
            "",
            ConfigDef.LambdaValidator.with(
                (name, entries) -> generations((List<?>) entries), () -> "topic:n, ..."),
            MEDIUM,
            "Raise a topic's number, as in `orders:1`, after the topic was recreated or the"
                + " connector moved to another cluster. The topic then gets fresh channels and"
                + " alert ids, and starts from the consumer group's offsets. Never lower it.",
            group,
            1,
            Width.LONG,
            "Topic generations")
        .define(
            BUFFER_BYTES,
            ConfigDef.Type.LONG,
            0L,
            Range.atLeast(0),
            MEDIUM,
            "How much one task may hold in rows that Snowflake has not committed. At half of it"
                + " the task flushes early, and at all of it the task pauses its partitions. 0"
                + " means a sixteenth of the worker's heap, at most 256 MB.",
            group,
            2,
            Width.SHORT,
            "Buffer per task")
        .define(
            STALL_TIMEOUT,
            ConfigDef.Type.LONG,
            30_000L,
            Range.atLeast(1000),
            LOW,
            "How long past the flush lag a row may stay uncommitted before its channel is"
                + " reopened and the row is sent again.",
            group,
            3,
            Width.SHORT,
            "Stall timeout")
        .define(
            RETRY_TIMEOUT,
            ConfigDef.Type.LONG,
            3_600_000L,
            Range.atLeast(1000),
            LOW,
            "How long a channel may keep failing, with nothing committed, before the task fails"
                + " with the last error.",
            group,
            4,
            Width.SHORT,
            "Retry timeout")
        .define(
            JMX,
            ConfigDef.Type.BOOLEAN,
            true,
            LOW,
            "Whether to publish metrics over JMX.",
            group,
            5,
            Width.SHORT,
            "JMX metrics");
  }

  /** Problems across keys, by key. */
  public static Map<String, String> problems(AbstractConfig config) {
    String listed = config.originalsStrings().getOrDefault("topics", "");
    List<String> topics = List.of(listed.trim().split("\\s*,\\s*", -1));
    for (String topic : generations(config.getList(GENERATION)).keySet()) {
      if (!listed.isBlank() && !topics.contains(topic)) {
        return Map.of(
            GENERATION,
            "'"
                + topic
                + "' is not in topics. Name the topic as Kafka does, before any transform.");
      }
    }
    return Map.of();
  }

  public DeliverySettings(AbstractConfig config) {
    generations = generations(config.getList(GENERATION));
    long bytes = config.getLong(BUFFER_BYTES);
    bufferBytes = bytes > 0 ? bytes : Math.min(Runtime.getRuntime().maxMemory() / 16, 256L << 20);
    stallTimeout = Duration.ofMillis(config.getLong(STALL_TIMEOUT));
    retryTimeout = Duration.ofMillis(config.getLong(RETRY_TIMEOUT));
    tolerant =
        "all"
            .equalsIgnoreCase(
                config.originalsStrings().getOrDefault("errors.tolerance", "").trim());
    createsTables =
        !"none".equalsIgnoreCase(config.originalsStrings().getOrDefault(AUTOCREATE, "").trim());
    jmx = config.getBoolean(JMX);
  }

  private static Map<String, Integer> generations(List<?> entries) {
    Map<String, Integer> generations = new HashMap<>();
    for (Object entry : entries) {
      Matcher parts = GENERATION_ENTRY.matcher(entry.toString());
      if (!parts.matches()
          || generations.put(parts.group(1), Integer.valueOf(parts.group(2))) != null) {
        throw new ConfigException(
            GENERATION, entry, "Write each topic once, as topic:number, for example orders:1.");
      }
    }
    return generations;
  }

  public int generation(String topic) {
    return generations.getOrDefault(topic, 0);
  }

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

  boolean createsTables() {
    return createsTables;
  }

  boolean jmx() {
    return jmx;
  }
}
