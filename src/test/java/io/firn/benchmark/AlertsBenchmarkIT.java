package io.firn.benchmark;

import static io.firn.benchmark.Figures.text;
import static io.firn.benchmark.Testbed.FIRST_WARM_UPS;
import static io.firn.benchmark.Testbed.PARTITIONS;
import static io.firn.benchmark.Testbed.RECORDS;
import static io.firn.benchmark.Testbed.RUNS;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.benchmark.Load.Run;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/**
 * Writes the tables under "Alerts" in docs/reference/performance.md. It fails on a wrong count of
 * rows or alerts, or on a heap that runs out, and never on a slow figure.
 */
@Tag("benchmark")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AlertsBenchmarkIT {
  private static final int MATCHES = Integer.getInteger("firn.benchmark.matches", 10_000_000);

  @TempDir private static Path scratch;
  private static Testbed testbed;
  private static Report report;

  @BeforeAll
  static void start() throws Exception {
    report = new Report("benchmark-alerts.md");
    testbed = new Testbed(scratch);
  }

  @AfterAll
  static void stop() throws IOException {
    testbed.close();
    report.close();
  }

  @Test
  @Order(1)
  void cpu() throws Exception {
    List<Sink> sinks =
        Testbed.chosen(Sink.HIGH_PERFORMANCE, Sink.TEN_RULES, Sink.FEW_GROUPS, Sink.MANY_GROUPS);
    Feed feed = testbed.narrowFeed();
    List<Load> loads = testbed.race(sinks, feed, RECORDS, FIRST_WARM_UPS, RUNS);
    report.table(
        "CPU of rules: %,d records of %,d bytes a run".formatted(RECORDS, feed.meanBytes()),
        "Sink",
        "CPU µs/record",
        "Added",
        "GC µs",
        "Journal bytes/record",
        "Of the topic's");
    double topicBytes = (double) feed.bytesOnBroker(feed.topic()) / feed.sent();
    Load first = loads.get(0);
    for (Load load : loads) {
      double journalBytes = Figures.of(load.runs, Run::journalBytes).median();
      report.row(
          load.sink.title,
          load.cpu().spread(1),
          first.sink.hasRules() ? "" : text(load.cpu().median() - first.cpu().median(), 1),
          text(Figures.of(load.runs, Run::collector).median(), 1),
          text(journalBytes, 1),
          text(journalBytes / topicBytes, 2));
    }
  }

  @Test
  @Order(2)
  void latency() throws Exception {
    report.table(
        "Milliseconds from produce, at %,d records/s".formatted(AlertTimer.RECORDS_PER_SECOND),
        "Sink",
        "Rule",
        "To",
        "Alerts",
        "Median",
        "p99",
        "Longest");
    for (Sink sink : Testbed.bothServices()) {
      // On two cores, a worker and an emulator that are still being compiled fall behind.
      testbed.race(List.of(sink), testbed.narrowFeed(), RECORDS, 0, 1);
      latency(sink, "plain", AlertTimer.PLAIN);
      latency(sink, "windowed", AlertTimer.WINDOWED);
    }
  }

  private static void latency(Sink sink, String kind, Map<String, String> rule) throws Exception {
    Feed feed = testbed.narrowFeed();
    try (AlertTimer timer = new AlertTimer();
        Load load = testbed.load(sink, feed, timer.settings(rule))) {
      timer.watch(load.account);
      timer.produce(feed, PARTITIONS, 15);
      timer.produce(feed, PARTITIONS, 30);
      load.awaitRows();
      timer.checkCounts(feed, load.account);
      latencies(sink, kind, "webhook", timer.toWebhook());
      latencies(sink, kind, "ALERTS row", timer.toTable());
    }
  }

  private static void latencies(Sink sink, String kind, String to, Figures millis)
      throws IOException {
    report.row(
        sink.title,
        kind,
        to,
        text(millis.sorted().size(), 0),
        text(millis.median(), 0),
        text(millis.percentile(99), 0),
        text(millis.percentile(100), 0));
  }

  @Test
  @Order(3)
  void idling() throws Exception {
    report.table("Percent of a core, whole worker", "Sink", "Rule", "One idle task");
    idle("fires at once", "window.count >= 1");
    idle("waits", "window.count == 1");
  }

  /** Each of the first 100 records is a group, and an alert. */
  private static void idle(String kind, String having) throws Exception {
    Map<String, String> rule =
        Map.of("when", "value.id < 100", "group.by", "value.id", "window", "1h", "having", having);
    List<Sink> sinks = Testbed.bothServices();
    List<Load> loads = testbed.started(sinks, testbed.narrowFeed(), Sink.rules(List.of(rule)));
    loads.forEach(load -> load.account.awaitRows("alerts", 100));
    List<Double> percents = testbed.idlePercents(sinks);
    for (int i = 0; i < sinks.size(); i++) {
      report.row(sinks.get(i).title, kind, text(percents.get(i), 2));
      loads.get(i).close();
    }
  }

  /**
   * A hundred records a second of event time, from addresses that come once in three hours. Among
   * each 10,000, one address fails five times and another four, on as many partitions.
   */
  @Test
  @Order(4)
  void backlog() throws Exception {
    try (Logins logins = new Logins(testbed, "512m", 6)) {
      List<String> attackers = new ArrayList<>();
      for (int i = 0; i < MATCHES; i++) {
        int place = i % 10_000;
        String address = "h" + i % 1_000_003;
        if (place % 1001 == 0) {
          address = place <= 4004 ? "attacker" + i / 10_000 : address;
          address = place >= 6006 ? "innocent" + i / 10_000 : address;
        }
        if (place == 4004) {
          attackers.add(address);
        }
        logins.send(address, i * 10L, 22);
      }
      logins.worker.collectGarbage();
      MeteredWorker.Cpu before = logins.worker.cpu();
      long start = System.nanoTime();
      logins.start(2, List.of(Logins.rule("60s", "window.count >= 5")));
      logins.awaitRows();
      logins.awaitAlerts(attackers.size());
      reportDrain("Backlog in 512 MB", logins, MATCHES, attackers.size(), start, before);
      assertThat(logins.alerted("r0")).isNotEmpty().containsExactlyInAnyOrderElementsOf(attackers);
      assertThat(logins.healthAlerts()).isEmpty();
    }
  }

  /**
   * All the records lie in one window, so each rule fires once for each key. Together the windows
   * need more than their share of the heap, and Firn may say so.
   */
  @Test
  @Order(5)
  void hotKeys() throws Exception {
    int records = 900_000;
    List<String> keys = IntStream.range(0, 40).mapToObj(key -> "h" + key).toList();
    List<Map<String, String>> rules = new ArrayList<>();
    for (String having :
        List.of(
            "window.count >= 100",
            "window.count >= 1000",
            "window.distinct >= 100",
            "window.distinct >= 1000",
            "window.max >= 60000",
            "window.min <= 5000")) {
      Map<String, String> rule = Logins.rule("1h", having);
      if (!having.contains("count")) {
        rule.put("measure", "value.port");
      }
      rules.add(rule);
    }
    try (Logins logins = new Logins(testbed, "1g", PARTITIONS)) {
      Random random = new Random(1);
      for (int i = 0; i < records; i++) {
        logins.send(keys.get(i % keys.size()), i * 3L, random.nextInt(65_536));
      }
      logins.worker.collectGarbage();
      MeteredWorker.Cpu before = logins.worker.cpu();
      long start = System.nanoTime();
      logins.start(1, rules);
      logins.awaitRows();
      // The last record of each partition makes an alert, which shows that all have been judged.
      List<String> last = IntStream.range(0, PARTITIONS).mapToObj(n -> "last" + n).toList();
      last.forEach(address -> logins.send(address, records * 3L, 1));
      logins.awaitRows();
      logins.awaitAlerted("r5", last);
      int alerts = logins.alerts();
      reportDrain("Hot keys in 1 GB", logins, records * rules.size(), alerts, start, before);
      for (int i = 0; i < rules.size(); i++) {
        assertThat(logins.alerted("r" + i)).containsAll(keys);
      }
      if (logins.healthAlerts().isEmpty()) {
        assertThat(alerts).isEqualTo(rules.size() * keys.size() + last.size());
      }
      assertThat(logins.healthAlerts()).isSubsetOf("firn.memory");
    }
  }

  private static void reportDrain(
      String caption, Logins logins, int matches, int alerts, long start, MeteredWorker.Cpu before)
      throws Exception {
    double seconds = (System.nanoTime() - start) / 1e9;
    MeteredWorker.Cpu cpu = logins.worker.cpu().since(before);
    int peak = logins.worker.peakHeapMegabytes("Pause");
    report.table(
        caption,
        "Matches",
        "Alerts",
        "firn.memory alerts",
        "Seconds",
        "CPU µs/match",
        "GC µs",
        "Peak heap MB",
        "Live heap at the end, MB");
    report.row(
        text(matches, 0),
        text(alerts, 0),
        text((double) logins.healthAlerts().stream().filter("firn.memory"::equals).count(), 0),
        text(seconds, 0),
        text(cpu.work() * 1e6 / matches, 1),
        text(cpu.collector() * 1e6 / matches, 1),
        text(peak, 0),
        text(logins.worker.liveHeapMegabytes(), 0));
  }

  /** Each restart is followed by the fifth failure of an address whose first four came earliest. */
  @Test
  @Order(6)
  void restart() throws Exception {
    int groups = 500_000;
    try (Logins logins = new Logins(testbed, "2g", PARTITIONS)) {
      for (int i = 0; i < 4 * (RUNS + 1); i++) {
        logins.send("attacker" + i / 4, 0, 22);
      }
      for (int i = 0; i < groups; i++) {
        logins.send("h" + i, i, 22);
      }
      logins.start(1, List.of(Logins.rule("1h", "window.count >= 5")));
      logins.awaitRows();
      logins.send("attacker0", groups, 22);
      logins.awaitAlerts(1);
      List<Double> seconds = new ArrayList<>();
      for (int run = 1; run <= RUNS; run++) {
        long start = System.nanoTime();
        logins.restartTask();
        logins.send("attacker" + run, groups, 22);
        logins.awaitAlerts(run + 1);
        seconds.add((System.nanoTime() - start) / 1e9);
      }
      logins.awaitRows();
      assertThat(logins.worker.liveInstances("io.firn.alert.detect.Group"))
          .isGreaterThanOrEqualTo(groups);
      assertThat(logins.alerted("r0")).hasSize(RUNS + 1).allMatch(ip -> ip.startsWith("attacker"));
      assertThat(logins.healthAlerts()).isEmpty();
      report.table("A task's restart", "Groups", "Seconds to the next ALERTS row", "Live heap MB");
      report.row(
          text(groups, 0),
          Figures.of(seconds, Double::doubleValue).spread(1),
          text(logins.worker.liveHeapMegabytes(), 0));
    }
  }

  @Test
  @Order(7)
  void storm() throws Exception {
    int alerts = Integer.getInteger("firn.benchmark.storm", 100_000);
    report.table(
        "Milliseconds from produce to a critical page, beside a storm of %,d alerts"
            .formatted(alerts),
        "The storm comes",
        "Pages",
        "Median with no storm",
        "Median",
        "Longest",
        "Longest delay");
    try (MeteredWorker worker = testbed.newWorker(Sink.HIGH_PERFORMANCE, "1g")) {
      try (Storm warmUp = new Storm(testbed, worker.connect)) {
        warmUp.during(alerts / 2, Long.MAX_VALUE);
      }
      storm(worker, alerts, "at 10,000 a second", 10_000);
      storm(worker, alerts, "all at once", Long.MAX_VALUE);
    }
  }

  private static void storm(MeteredWorker worker, int alerts, String pace, long perSecond)
      throws Exception {
    try (Storm storm = new Storm(testbed, worker.connect)) {
      double calm = storm.calm().median();
      Figures millis = storm.during(alerts, perSecond);
      report.row(
          pace,
          text(millis.sorted().size(), 0),
          text(calm, 0),
          text(millis.median(), 0),
          text(millis.percentile(100), 0),
          text(millis.percentile(100) - calm, 0));
    }
  }
}
