package io.firn.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.Await;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** One sink's connector on a feed, loading a schema of its own. */
final class Load implements AutoCloseable {
  /**
   * One measured draining of a backlog. The CPU figures are microseconds per record.
   *
   * @param perSecond the best mean rate from the start to any moment, which leaves out the last
   *     rows' wait for a flush
   * @param journalBytes how much the alert journal grew for each record
   */
  record Run(
      double cpu,
      double collector,
      double compiler,
      double perSecond,
      int heap,
      double journalBytes) {}

  final Sink sink;
  final Account account;
  final List<Run> runs = new ArrayList<>();
  private final List<Run> warmUps = new ArrayList<>();
  private final MeteredWorker worker;
  private final Feed feed;
  private final ConnectWorker.Connector connector;

  Load(Sink sink, MeteredWorker worker, Feed feed, Account account, Map<String, String> extra) {
    this.sink = sink;
    this.worker = worker;
    this.feed = feed;
    this.account = account;
    if (sink == Sink.BARE_SDK) {
      account.execute(feed.workload.createTable(feed.topic()));
    }
    Map<String, String> config = account.settings();
    config.put("name", Cluster.unique("load"));
    config.put("topics", String.join(",", feed.topics));
    config.putAll(feed.workload.settings());
    config.putAll(sink.settings());
    config.putAll(extra);
    connector = worker.connect.run(config);
  }

  /** Waits until there is exactly one row for each record of the feed. */
  void awaitRows() {
    connector.await(sink.title + "'s rows", feed.sent(), this::rows);
  }

  void pause() {
    connector.call("PUT", "/pause", null).ok();
    connector.await(
        "the pause",
        "PAUSED",
        () -> connector.call("GET", "/tasks/0/status", null).ok().path("state").asText());
  }

  /** Measures from resuming the connector until the last row can be queried, and pauses again. */
  void drain() throws Exception {
    long earlier = rows();
    long records = feed.sent() - earlier;
    long journalBefore = journalBytes();
    worker.collectGarbage();
    MeteredWorker.Cpu before = worker.cpu();
    long start = System.nanoTime();
    connector.call("PUT", "/resume", null).ok();
    // Asking the worker for its status meanwhile would be charged to the sink.
    DoubleSummaryStatistics rates = new DoubleSummaryStatistics();
    Await.equal(
        sink.title + "'s rows",
        feed.sent(),
        () -> {
          long rows = rows();
          rates.accept((rows - earlier) * 1e9 / (System.nanoTime() - start));
          return rows;
        });
    if (sink.hasRules()) {
      awaitAlerts();
    }
    double seconds = (System.nanoTime() - start) / 1e9;
    MeteredWorker.Cpu cpu = worker.cpu().since(before);
    double micros = 1e6 / records;
    Run run =
        new Run(
            cpu.work() * micros,
            cpu.collector() * micros,
            cpu.compiler() * micros,
            rates.getMax(),
            worker.peakHeapMegabytes("Pause"),
            (double) (journalBytes() - journalBefore) / records);
    runs.add(run);
    System.err.printf(
        "%s: %d records in %.1f s, %.1f us each (GC %.1f; JIT %.1f more), %d MB%n",
        sink.title, records, seconds, run.cpu, run.collector, run.compiler, run.heap);
    pause();
  }

  /** Drains under repeated full collections, and returns the most megabytes that one has left. */
  int drainCollecting() throws Exception {
    worker.collectGarbage();
    connector.call("PUT", "/resume", null).ok();
    Await.equal(
        sink.title + "'s rows",
        feed.sent(),
        () -> {
          worker.jcmd("GC.run");
          Thread.sleep(500);
          return rows();
        });
    return worker.peakHeapMegabytes("Pause Full");
  }

  /** The runs so far were warm-up. */
  void endWarmUp() {
    warmUps.addAll(runs);
    runs.clear();
  }

  /** The mean of all the worker's CPU, with the JIT compiler's, from the first warm-up on. */
  double cpuWithCompiler() {
    return Stream.concat(warmUps.stream(), runs.stream())
        .mapToDouble(run -> run.cpu + run.compiler)
        .average()
        .orElseThrow();
  }

  Figures cpu() {
    return Figures.of(runs, Run::cpu);
  }

  /** The rows say how many alerts there must be. */
  private void awaitAlerts() {
    long alerts = account.count(feed.topic() + " WHERE " + Sink.RARE);
    assertThat(alerts).as("records that raise an alert").isPositive();
    account.awaitRows("alerts", alerts);
  }

  private long journalBytes() throws Exception {
    return feed.bytesOnBroker("firn-alerts-" + connector.name());
  }

  private long rows() throws Exception {
    if (sink == Sink.DISCARD) {
      return feed.sent() - feed.cluster.lag(connector.name(), feed.topic());
    }
    return feed.topics.stream().mapToLong(account::count).sum();
  }

  /** Also checks that no row has come twice since the last count. */
  @Override
  public void close() throws Exception {
    try (account) {
      connector.close();
      assertThat(rows()).as(sink.title + "'s rows").isEqualTo(feed.sent());
    }
  }
}
