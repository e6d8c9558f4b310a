package io.firn.snowflake.classic;

import io.firn.common.Failure;
import io.firn.snowflake.Background;
import io.firn.snowflake.classic.SdkClients.Recipe;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import org.jspecify.annotations.Nullable;

/** The one SDK client of a connector's tasks in this worker, as Snowflake bills for each client. */
final class SharedClient {
  private static final Map<Recipe, SharedClient> IN_USE = new HashMap<>();

  private final Recipe recipe;
  private final AtomicReference<@Nullable SnowflakeStreamingIngestClient> current =
      new AtomicReference<>();
  private int users;
  private volatile boolean retired;

  private SharedClient(Recipe recipe) {
    this.recipe = recipe;
  }

  /** Does no I/O. Each call needs one {@link #release}. */
  static SharedClient acquire(Recipe recipe) {
    synchronized (IN_USE) {
      SharedClient shared = IN_USE.computeIfAbsent(recipe, SharedClient::new);
      shared.users++;
      return shared;
    }
  }

  void release() {
    synchronized (IN_USE) {
      if (--users > 0) {
        return;
      }
      IN_USE.remove(recipe);
      retired = true;
    }
    SnowflakeStreamingIngestClient client = current.get();
    if (client != null) {
      discard(client);
    }
  }

  /** The client, built anew if the SDK has closed it, as it does after a failover. */
  synchronized SnowflakeStreamingIngestClient get() {
    SnowflakeStreamingIngestClient client = current.get();
    if (!retired && (client == null || client.isClosed())) {
      client = SdkClients.build(recipe);
      current.set(client);
    }
    if (client != null && retired) {
      discard(client);
    }
    if (client == null || retired) {
      throw Failure.tryLater("The streaming client has been closed.");
    }
    return client;
  }

  /** Closes the client without waiting, unless it has been replaced already. */
  void discard(SnowflakeStreamingIngestClient client) {
    if (current.compareAndSet(client, null)) {
      Background.close("streaming client " + recipe.name(), client);
    }
  }
}
