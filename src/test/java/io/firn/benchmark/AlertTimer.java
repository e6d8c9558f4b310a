package io.firn.benchmark;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.firn.testing.Account;
import io.firn.testing.Await;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** Produces at a steady rate, and times the alerts to a webhook and to the ALERTS table. */
final class AlertTimer implements AutoCloseable {
  static final int RECORDS_PER_SECOND = 10_000;

  /** A prime, so that the alerts come from every partition. */
  private static final int RECORDS_PER_ALERT = 499;

  private static final int LOOK_MILLIS = 50;
  private static final ObjectMapper JSON = new ObjectMapper();

  /** By the record's id, in nanoseconds. */
  private final Map<Long, Long> due = new ConcurrentHashMap<>();

  private final Map<Long, Long> posted = new ConcurrentHashMap<>();
  private final Map<Long, Long> stored = new ConcurrentHashMap<>();
  private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
  private final HttpServer webhook;

  AlertTimer() throws IOException {
    webhook = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    webhook.createContext("/", this::receive);
    webhook.start();
  }

  Map<String, String> settings() {
    Map<String, String> settings = Sink.rules(List.of("value.id % " + RECORDS_PER_ALERT + " == 0"));
    settings.put("transforms.alerts.rules.r0.message", "{{ value.id }}");
    settings.put("transforms.alerts.rules.r0.notify", "hook");
    settings.put("firn.alerts.destinations", "hook");
    settings.put("firn.alerts.destinations.hook.type", "webhook");
    settings.put(
        "firn.alerts.destinations.hook.url", "http://127.0.0.1:" + webhook.getAddress().getPort());
    return settings;
  }

  /** Looks for new rows from now on. The wait for the next look counts as latency. */
  @SuppressWarnings("FutureReturnValueIgnored") // A failure shows as alerts that never arrive.
  void watch(Account account) {
    watcher.scheduleWithFixedDelay(
        () -> {
          if (account.count("alerts") > stored.size()) {
            var rows = account.query("SELECT message FROM alerts");
            long now = System.nanoTime();
            rows.forEach(row -> stored.putIfAbsent(Long.valueOf((String) row.get("MESSAGE")), now));
          }
        },
        0,
        LOOK_MILLIS,
        TimeUnit.MILLISECONDS);
  }

  /**
   * Returns when all the alerts of these records have arrived. Each is timed from when its record
   * was due, so that a producer that falls behind hides nothing.
   */
  void produce(Feed feed, int partitions, int seconds) throws IOException {
    due.clear();
    long start = System.nanoTime();
    for (long i = 0; i < (long) seconds * RECORDS_PER_SECOND; i++) {
      long at = start + TimeUnit.SECONDS.toNanos(i) / RECORDS_PER_SECOND;
      while (at - System.nanoTime() > 0) {
        LockSupport.parkNanos(1_000_000);
      }
      if (feed.sent() % RECORDS_PER_ALERT == 0) {
        due.put(feed.sent(), at);
      }
      feed.send((int) (i % partitions));
    }
    Await.until("every notification", () -> posted.keySet().containsAll(due.keySet()));
    Await.until("every alert's row", () -> stored.keySet().containsAll(due.keySet()));
  }

  /** The latencies of the last {@link #produce}, in milliseconds. */
  Figures toWebhook() {
    return latencies(posted);
  }

  Figures toTable() {
    return latencies(stored);
  }

  private Figures latencies(Map<Long, Long> arrived) {
    return Figures.of(
        due.entrySet(), alert -> (arrived.get(alert.getKey()) - alert.getValue()) / 1e6);
  }

  private void receive(HttpExchange post) throws IOException {
    try (post) {
      long id = Long.parseLong(JSON.readTree(post.getRequestBody()).path("message").asText());
      posted.putIfAbsent(id, System.nanoTime());
      post.sendResponseHeaders(204, -1);
    }
  }

  @Override
  public void close() {
    watcher.shutdown();
    webhook.stop(0);
  }
}
