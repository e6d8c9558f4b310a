package io.firn.snowflake.classic;

import io.firn.common.Failure;
import io.firn.snowflake.Background;
import io.firn.snowflake.classic.SdkClients.Config;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import org.jspecify.annotations.Nullable;

/**
 * The SDK client that a connector's tasks in this worker share, since Snowflake bills per client.
 */
final class SharedClient {
  private static final Map<Config, SharedClient> IN_USE = new HashMap<>();

  private final Config config;
  private final AtomicReference<@Nullable SnowflakeStreamingIngestClient> current =
      new AtomicReference<>();
  private int users;
  private volatile boolean released;

  private SharedClient(Config config) {
    this.config = config;
  }

  /** Does no I/O. Each call needs one {@link #release}. */
  static SharedClient acquire(Config config) {
    synchronized (IN_USE) {
      SharedClient shared = IN_USE.computeIfAbsent(config, SharedClient::new);
      shared.users++;
      return shared;
    }
  }

  void release() {
    synchronized (IN_USE) {
      if (--users > 0) {
        return;
      }
      IN_USE.remove(config);
      released = true;
    }
    SnowflakeStreamingIngestClient client = current.get();
    if (client != null) {
      discard(client);
    }
  }

  /** The client, built anew if the SDK has closed it, as it does after a failover. */
  synchronized SnowflakeStreamingIngestClient get() {
    SnowflakeStreamingIngestClient client = current.get();
    if (!released && (client == null || client.isClosed())) {
      client = SdkClients.build(config);
      current.set(client);
    }
    if (client != null && released) {
      discard(client);
    }
    if (client == null || released) {
      throw Failure.tryLater("The streaming client has been closed.");
    }
    return client;
  }

  /** Closes the client without waiting, unless it has been replaced already. */
  void discard(SnowflakeStreamingIngestClient client) {
    if (current.compareAndSet(client, null)) {
      Background.close("streaming client " + config.name(), client);
    }
  }
}
