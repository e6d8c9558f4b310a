package io.firn.kafka;

import com.google.common.base.Throwables;
import io.firn.common.Failure;
import java.time.Duration;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** A Kafka client that is made at its first use, and closed in the background. Thread-safe. */
final class LazyClient<T> implements AutoCloseable {
  private final Supplier<T> factory;
  private final Consumer<T> closer;
  private volatile boolean closed;
  private @Nullable T client;

  LazyClient(Supplier<T> factory, Consumer<T> closer) {
    this.factory = factory;
    this.closer = closer;
  }

  static LazyClient<Admin> admin(Supplier<Map<String, Object>> config) {
    return new LazyClient<>(
        () -> {
          Map<String, Object> bounded = config.get();
          bounded.put("default.api.timeout.ms", bounded.getOrDefault("request.timeout.ms", 30_000));
          return Admin.create(bounded);
        },
        admin -> admin.close(Duration.ZERO));
  }

  synchronized T get() {
    if (closed) {
      throw KafkaErrors.closed();
    }
    if (client == null) {
      client = create(factory);
    }
    return client;
  }

  boolean isClosed() {
    return closed;
  }

  /** Kafka's own exception is left out, since it may quote part of sasl.jaas.config. */
  static <T> T create(Supplier<T> factory) {
    try {
      return PluginLoader.call(factory);
    } catch (Failure e) {
      throw e;
    } catch (KafkaException e) {
      Throwable cause = Throwables.getRootCause(e);
      String message = String.valueOf(cause.getMessage());
      if (message.startsWith("No resolvable bootstrap urls")) {
        throw Failure.tryLater(
            "No host in the bootstrap.servers of Firn's Kafka clients resolves.");
      }
      throw Failure.fatal(
          "Firn cannot make a Kafka client: %s. Check that sasl.jaas.config ends with a semicolon, and that the ssl files exist. %s"
              .formatted(
                  cause instanceof ConfigException ? message : cause.getClass().getSimpleName(),
                  KafkaErrors.WHERE_SETTINGS_ARE));
    }
  }

  @Override
  public void close() {
    closed = true;
    Thread thread = new Thread(this::closeNow, "firn-kafka-close");
    thread.setDaemon(true);
    thread.start();
  }

  private synchronized void closeNow() {
    if (client != null) {
      closer.accept(client);
      client = null;
    }
  }
}
