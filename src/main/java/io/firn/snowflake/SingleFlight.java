package io.firn.snowflake;

import io.firn.common.Failure;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/**
 * Lets threads that ask for the same key share one query. It is not a cache: each caller gets the
 * result of a query that began after it called, so it sees an ALTER that it has just run.
 */
public final class SingleFlight<K, V> {
  private final Function<K, V> query;
  private final Map<K, CompletableFuture<V>> running = new ConcurrentHashMap<>();

  public SingleFlight(Function<K, V> query) {
    this.query = query;
  }

  public V get(K key) {
    CompletableFuture<V> startedEarlier = running.get(key);
    if (startedEarlier != null) {
      startedEarlier.handle((answer, error) -> true).join();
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
