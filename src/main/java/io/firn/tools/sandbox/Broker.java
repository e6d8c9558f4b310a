package io.firn.tools.sandbox;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;

/** Apache Kafka's broker, as a single node that is also its own controller. */
public final class Broker {
  /**
   * More than Snowflake's limit of 16 MB, so that users can try a record that is too large for it.
   */
  public static final int MAX_RECORD_BYTES = 20 << 20;

  /** Leaves room for the key, headers and framing. */
  static final String MAX_REQUEST_BYTES = Integer.toString(MAX_RECORD_BYTES + (2 << 20));

  private Broker() {}

  /** A broker that keeps its data in the folder. It is not yet started. */
  public static ChildJvm in(
      Path folder, int port, int controllerPort, Map<String, String> overrides)
      throws IOException, InterruptedException {
    Path data = folder.resolve("data");
    String controller = Ports.HOST + ":" + controllerPort;
    Map<String, String> settings = new HashMap<>();
    settings.put("node.id", "1");
    settings.put("process.roles", "broker,controller");
    settings.put(
        "listeners", "PLAINTEXT://%s:%s,CONTROLLER://%s".formatted(Ports.HOST, port, controller));
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("controller.quorum.voters", "1@" + controller);
    settings.put("log.dirs", data.toString());
    settings.put("log.retention.ms", "-1");
    settings.put("log.cleaner.dedupe.buffer.size", "4194304");
    settings.put("message.max.bytes", MAX_REQUEST_BYTES);
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("offsets.topic.replication.factor", "1");
    settings.put("transaction.state.log.replication.factor", "1");
    settings.put("transaction.state.log.min.isr", "1");
    settings.put("group.initial.rebalance.delay.ms", "0");
    settings.put("group.min.session.timeout.ms", "1000");
    settings.putAll(overrides);
    String file = ChildJvm.write(folder.resolve("broker.properties"), settings);

    List<String> options = new ArrayList<>(ChildJvm.QUICK_START);
    options.add("-Xmx512m");
    String classpath = Build.kafkaClasspath();
    Path log = folder.resolve("broker.log");
    Path formatted = data.resolve("meta.properties");
    if (!Files.exists(formatted)) {
      String id = "--cluster-id=" + Uuid.randomUuid();
      List<String> format =
          ChildJvm.arguments(
              options, classpath, "kafka.tools.StorageTool", "format", id, "-c", file);
      new ChildJvm("broker's formatting", format, log, () -> Files.exists(formatted))
          .start()
          .awaitReady();
    }
    List<String> arguments = ChildJvm.arguments(options, classpath, "kafka.Kafka", file);
    return new ChildJvm("broker", arguments, log, () -> Ports.answers(port));
  }
}
