package io.firn.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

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
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/** Produces at a steady rate, and times the alerts to a webhook and to the ALERTS table. */
final class AlertTimer implements AutoCloseable {
  static final int RECORDS_PER_SECOND = 10_000;

  /** A prime, so that the alerts come from every partition. */
  private static final int RECORDS_PER_ALERT = 499;

  /** The id of the first record of a run. Each run of that many records ends in an alert. */
  private static final String RUN = "value.id - value.id % " + RECORDS_PER_ALERT;

  /** It matches only the last record of a run. */
  static final Map<String, String> PLAIN =
      Map.of("when", "(value.id + 1) % " + RECORDS_PER_ALERT + " == 0");

  /** It matches every record, and fires when all of a run have come, from all the partitions. */
  static final Map<String, String> WINDOWED =
      Map.of(
          "when",
          "value.id >= 0",
          "group.by",
          RUN,
          "window",
          "10m",
          "having",
          "window.count >= " + RECORDS_PER_ALERT);

  private static final int LOOK_MILLIS = 50;
  private static final ObjectMapper JSON = new ObjectMapper();

  /** By the run's first id, in nanoseconds. */
  private final Map<Long, Long> due = new ConcurrentHashMap<>();

  private final Map<Long, Long> posted = new ConcurrentHashMap<>();
  private final Map<Long, Long> stored = new ConcurrentHashMap<>();
  private final AtomicLong posts = new AtomicLong();
  private final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor();
  private final HttpServer webhook;

  AlertTimer() throws IOException {
    webhook = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    webhook.createContext("/", this::receive);
    webhook.start();
  }

  Map<String, String> settings(Map<String, String> rule) {
    Map<String, String> settings = Sink.rules(List.of(rule));
    settings.put("transforms.alerts.rules.r0.message", "{{ " + RUN + " }}");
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
   * Returns when all the alerts of these records have arrived. Each is timed from when its last
   * record was due, so that a producer that falls behind hides nothing.
   */
  void produce(Feed feed, int partitions, int seconds) throws IOException {
    due.clear();
    long start = System.nanoTime();
    for (long i = 0; i < (long) seconds * RECORDS_PER_SECOND; i++) {
      long at = start + TimeUnit.SECONDS.toNanos(i) / RECORDS_PER_SECOND;
      while (at - System.nanoTime() > 0) {
        LockSupport.parkNanos(1_000_000);
      }
      if ((feed.sent() + 1) % RECORDS_PER_ALERT == 0) {
        due.put(feed.sent() + 1 - RECORDS_PER_ALERT, at);
      }
      feed.send((int) (i % partitions));
    }
    Await.until("every notification", () -> posted.keySet().containsAll(due.keySet()));
    Await.until("every alert's row", () -> stored.keySet().containsAll(due.keySet()));
  }

  /** Checks that each run has had one notification and one row, and that nothing else has. */
  void checkCounts(Feed feed, Account account) {
    long runs = feed.sent() / RECORDS_PER_ALERT;
    assertThat(posts).as("notifications").hasValue(runs);
    assertThat(account.count("alerts")).as("alerts").isEqualTo(runs);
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
      posts.incrementAndGet();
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
