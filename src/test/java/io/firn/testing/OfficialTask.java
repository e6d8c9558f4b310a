package io.firn.testing;

import java.net.MalformedURLException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * The task of Snowflake's own connector, unmodified, in a class loader of its own as in a worker.
 * Its Connector class asks the internet for the newest release, so it is never started: {@link
 * #start} takes a connector's config and prepares it with the two calls that class would make.
 */
public final class OfficialTask extends SinkTask {
  /** Put there by the build. */
  public static final Path JAR = Path.of("target/official/snowflake-kafka-connector.jar");

  private static final ClassLoader LOADER = loader();

  private final SinkTask task =
      call(() -> (SinkTask) type("SnowflakeSinkTask").getConstructor().newInstance());

  @Override
  public void start(Map<String, String> connectorConfig) {
    Map<String, String> config = new HashMap<>(connectorConfig);
    config.putIfAbsent("task_id", "0");
    call(
        () -> {
          type("SnowflakeSinkConnectorConfig")
              .getMethod("setDefaultValues", Map.class)
              .invoke(null, config);
          return type("Utils").getMethod("convertAppName", Map.class).invoke(null, config);
        });
    task.initialize(context);
    run(() -> task.start(config));
  }

  @Override
  public void open(Collection<TopicPartition> partitions) {
    run(() -> task.open(partitions));
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    run(() -> task.put(records));
  }

  @Override
  public Map<TopicPartition, OffsetAndMetadata> preCommit(
      Map<TopicPartition, OffsetAndMetadata> offsets) {
    return call(() -> task.preCommit(offsets));
  }

  @Override
  public void close(Collection<TopicPartition> partitions) {
    run(() -> task.close(partitions));
  }

  @Override
  public void stop() {
    run(task::stop);
  }

  @Override
  public String version() {
    return call(task::version);
  }

  private static Class<?> type(String name) throws ClassNotFoundException {
    return LOADER.loadClass("com.snowflake.kafka.connector." + name);
  }

  private static void run(Runnable step) {
    call(Executors.callable(step));
  }

  private static <T> T call(Callable<T> step) {
    Thread thread = Thread.currentThread();
    ClassLoader before = thread.getContextClassLoader();
    thread.setContextClassLoader(LOADER);
    try {
      return step.call();
    } catch (RuntimeException e) {
      throw e;
    } catch (Exception e) {
      throw new IllegalStateException(e);
    } finally {
      thread.setContextClassLoader(before);
    }
  }

  /** Shares Kafka and SLF4J with the tests, and nothing else. */
  private static ClassLoader loader() {
    if (!Files.exists(JAR)) {
      throw new IllegalStateException(JAR + " is missing; `mvn process-test-classes` fetches it");
    }
    ClassLoader worker =
        new ClassLoader(ClassLoader.getPlatformClassLoader()) {
          @Override
          protected Class<?> findClass(String name) throws ClassNotFoundException {
            return name.startsWith("org.apache.kafka.") || name.startsWith("org.slf4j.")
                ? OfficialTask.class.getClassLoader().loadClass(name)
                : super.findClass(name);
          }
        };
    try {
      return new URLClassLoader(new URL[] {JAR.toUri().toURL()}, worker);
    } catch (MalformedURLException e) {
      throw new IllegalStateException(e);
    }
  }
}
