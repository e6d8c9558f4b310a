package io.firn.snowflake;

import io.firn.common.Failure;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Lets threads that ask the same question share one query. This is no cache: every answer comes
 * from a query that began after the caller asked, so it reflects all that the caller did before.
 */
public final class SingleFlight<K, V> {
  private final Function<K, V> query;
  private final Map<K, CompletableFuture<V>> running = new ConcurrentHashMap<>();

  public SingleFlight(Function<K, V> query) {
    this.query = query;
  }

  public V get(K key) {
    CompletableFuture<V> tooEarly = running.get(key);
    if (tooEarly != null) {
      tooEarly.handle((answer, error) -> true).join();
    }
    CompletableFuture<V> mine = new CompletableFuture<>();
    CompletableFuture<V> theirs = running.putIfAbsent(key, mine);
    if (theirs != null) {
      try {
        return theirs.join();
      } catch (CompletionException e) {
        throw e.getCause() instanceof Failure failure ? failure : e;
      }
    }
    V answer;
    try {
      answer = query.apply(key);
    } catch (RuntimeException | Error e) {
      running.remove(key);
      mine.completeExceptionally(e);
      throw e;
    }
    running.remove(key);
    mine.complete(answer);
    return answer;
  }
}
