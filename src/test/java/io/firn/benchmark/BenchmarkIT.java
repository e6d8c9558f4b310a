package io.firn.benchmark;

import static io.firn.benchmark.Figures.text;
import static java.nio.file.StandardOpenOption.APPEND;

import io.firn.benchmark.Load.Run;
import io.firn.benchmark.Workload.Format;
import io.firn.benchmark.Workload.Layout;
import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.SchemaRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/**
 * Writes the tables of docs/performance.md, which gives the method and the options. It fails on a
 * wrong row count, and never on a slow figure.
 */
@Tag("benchmark")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class BenchmarkIT {
  private static final String SINKS = System.getProperty("firn.benchmark.sinks", ".*");
  private static final String WORKLOADS = System.getProperty("firn.benchmark.workloads", "");
  private static final int RECORDS = Integer.getInteger("firn.benchmark.records", 200_000);
  private static final int RUNS = Integer.getInteger("firn.benchmark.runs", 3);
  private static final boolean PROFILE = Boolean.getBoolean("firn.benchmark.profile");

  private static final Path REPORT = Path.of("target/benchmark.md");
  private static final int PARTITIONS = 4;
  private static final int NARROW = 12;
  private static final int FIRST_WARM_UPS = 3;

  private static final Map<Sink, MeteredWorker> workers = new EnumMap<>(Sink.class);
  @TempDir private static Path scratch;
  private static Cluster cluster;
  private static Cluster.EmulatorProcess emulator;
  private static SchemaRegistry registry;
  private static boolean avro;

  @BeforeAll
  static void start() throws Exception {
    Files.writeString(REPORT, "");
    cluster = Cluster.shared();
    emulator = Cluster.startEmulator();
    registry = new SchemaRegistry();
  }

  @AfterAll
  static void stop() throws IOException {
    workers.values().forEach(MeteredWorker::close);
    registry.close();
    emulator.close();
    System.out.println(Files.readString(REPORT));
  }

  @Test
  @Order(1)
  void comparison() throws Exception {
    List<Workload> workloads =
        Stream.of(
                narrowJson(),
                new Workload(Format.JSON, Layout.CONTENT, NARROW, registry),
                new Workload(Format.JSON, Layout.COLUMNS, 200, registry),
                new Workload(Format.AVRO, Layout.COLUMNS, NARROW, registry),
                new Workload(Format.AVRO, Layout.CONTENT, NARROW, registry),
                new Workload(Format.AVRO, Layout.COLUMNS, 200, registry))
            .filter(workload -> workload.toString().matches(".*(" + WORKLOADS + ").*"))
            .toList();
    avro = workloads.stream().anyMatch(workload -> workload.format == Format.AVRO);
    for (Workload workload : workloads) {
      boolean first = workload == workloads.get(0);
      List<Sink> sinks =
          chosen(Sink.values()).stream()
              .filter(sink -> (sink != Sink.TEN_RULES && sink != Sink.EXACT_JSON) || first)
              .filter(sink -> sink != Sink.BARE_SDK || workload.format == Format.JSON)
              .toList();
      Feed feed = new Feed(cluster, workload, PARTITIONS);
      int records = RECORDS * NARROW / workload.fields;
      List<Load> loads = race(sinks, feed, records, first ? FIRST_WARM_UPS : 1, RUNS);
      report(
          "\n%s: %,d records of %,d bytes a run\n".formatted(workload, records, feed.meanBytes()));
      header("Sink", "CPU µs/record", "Of official", "GC µs", "Records/s", "Peak heap MB");
      double official = loads.get(0).sink == Sink.OFFICIAL ? cpu(loads.get(0)).median() : 0;
      for (Load load : loads) {
        row(
            load.sink.title,
            cpu(load).spread(1),
            official > 0 ? text(cpu(load).median() / official, 2) : "",
            text(Figures.of(load.runs, Run::collector).median(), 1),
            Figures.of(load.runs, Run::perSecond).spread(0),
            Figures.of(load.runs, Run::heap).spread(0));
      }
    }
  }

  @Test
  @Order(2)
  void scaling() throws Exception {
    report("\nScaling\n");
    header(
        "Sink",
        "Records",
        "Partitions",
        "Fields",
        "CPU s",
        "µs/record",
        "Records/s",
        "Peak heap MB");
    scale(RECORDS / 2, PARTITIONS, NARROW);
    scale(RECORDS * 5, PARTITIONS, NARROW);
    scale(RECORDS / 2, 100, NARROW);
    scale(RECORDS / 2, 1000, NARROW);
    scale(RECORDS / 10, PARTITIONS, 20);
    scale(RECORDS / 10, PARTITIONS, 200);
  }

  private static void scale(int records, int partitions, int fields) throws Exception {
    Feed feed =
        new Feed(cluster, new Workload(Format.JSON, Layout.COLUMNS, fields, registry), partitions);
    for (Load load : race(firn(), feed, records, 0, 1)) {
      Run run = load.runs.get(0);
      row(
          load.sink.title,
          text(records, 0),
          text(partitions, 0),
          text(fields, 0),
          text(run.cpu() * records / 1e6, 2),
          text(run.cpu(), 1),
          text(run.perSecond(), 0),
          text(run.heap(), 0));
    }
  }

  @Test
  @Order(3)
  void memory() throws Exception {
    report("\nMost heap left by a full collection during the run, in MB\n");
    header("Sink", "Backlog", "Live heap");
    for (int records : new int[] {RECORDS / 2, RECORDS * 5}) {
      Feed feed = new Feed(cluster, narrowJson(), PARTITIONS);
      List<Load> loads = started(firn(), feed);
      loads.forEach(Load::pause);
      feed.fill(records);
      for (Load load : loads) {
        try (load) {
          row(load.sink.title, text(records, 0), text(load.drainCollecting(), 0));
        }
      }
    }
  }

  @Test
  @Order(4)
  void alerts() throws Exception {
    report(
        "\nMilliseconds from produce, at %,d records/s\n".formatted(AlertTimer.RECORDS_PER_SECOND));
    header("Sink", "To", "Alerts", "Median", "p99", "Longest");
    for (Sink sink : firn()) {
      Feed feed = new Feed(cluster, narrowJson(), PARTITIONS);
      try (AlertTimer timer = new AlertTimer();
          Load load = load(sink, feed, timer.settings())) {
        timer.watch(load.account);
        timer.produce(feed, PARTITIONS, 10);
        timer.produce(feed, PARTITIONS, 30);
        latencies(sink, "webhook", timer.toWebhook());
        latencies(sink, "ALERTS row", timer.toTable());
        load.awaitRows();
      }
    }
  }

  private static void latencies(Sink sink, String to, Figures millis) throws IOException {
    row(
        sink.title,
        to,
        text(millis.sorted().size(), 0),
        text(millis.median(), 0),
        text(millis.percentile(99), 0),
        text(millis.percentile(100), 0));
  }

  @Test
  @Order(5)
  void idling() throws Exception {
    report("\nPercent of a core, whole worker\n");
    header("Sink", "No connector", "One idle task");
    List<Sink> sinks = firn();
    List<Double> empty = idlePercents(sinks);
    Feed feed = new Feed(cluster, narrowJson(), PARTITIONS);
    List<Load> loads = started(sinks, feed);
    List<Double> idle = idlePercents(sinks);
    for (int i = 0; i < sinks.size(); i++) {
      row(sinks.get(i).title, text(empty.get(i), 2), text(idle.get(i), 2));
      loads.get(i).close();
    }
  }

  private static List<Double> idlePercents(List<Sink> sinks) throws Exception {
    int seconds = 20;
    List<MeteredWorker.Cpu> before = new ArrayList<>();
    for (Sink sink : sinks) {
      worker(sink).collectGarbage();
    }
    Thread.sleep(3000);
    for (Sink sink : sinks) {
      before.add(worker(sink).cpu());
    }
    Thread.sleep(seconds * 1000L);
    List<Double> percents = new ArrayList<>();
    for (int i = 0; i < sinks.size(); i++) {
      percents.add(worker(sinks.get(i)).cpu().since(before.get(i)).work() * 100 / seconds);
    }
    return percents;
  }

  /** The sinks take turns to drain each backlog, so that a slow minute touches them all. */
  private static List<Load> race(List<Sink> sinks, Feed feed, int records, int warmUps, int runs)
      throws Exception {
    List<Load> loads = started(sinks, feed);
    loads.forEach(Load::pause);
    for (int round = -warmUps; round < runs; round++) {
      feed.fill(records);
      for (Load load : loads) {
        if (round == 0) {
          load.runs.clear();
        }
        if (round == 0 && PROFILE) {
          load.profile(REPORT.resolveSibling(feed.topic + "-" + load.sink + ".jfr").toString());
        }
        load.drain();
      }
    }
    for (Load load : loads) {
      if (PROFILE) {
        load.endProfile();
      }
      load.close();
    }
    return loads;
  }

  /** Returns when the sinks have logged in, made their tables and stored a few rows. */
  private static List<Load> started(List<Sink> sinks, Feed feed) throws Exception {
    feed.fill(1000);
    List<Load> loads = new ArrayList<>();
    for (Sink sink : sinks) {
      loads.add(load(sink, feed, Map.of()));
    }
    loads.forEach(Load::awaitRows);
    return loads;
  }

  private static Load load(Sink sink, Feed feed, Map<String, String> settings) throws Exception {
    return new Load(sink, worker(sink), feed, Account.at(emulator.login()), settings);
  }

  private static MeteredWorker worker(Sink sink) throws Exception {
    if (!workers.containsKey(sink)) {
      Path folder = Files.createDirectory(scratch.resolve(sink.name()));
      workers.put(sink, new MeteredWorker(cluster, sink, avro, folder));
    }
    return workers.get(sink);
  }

  private static Workload narrowJson() {
    return new Workload(Format.JSON, Layout.COLUMNS, NARROW, registry);
  }

  private static List<Sink> firn() {
    return chosen(Sink.CLASSIC, Sink.HIGH_PERFORMANCE);
  }

  private static List<Sink> chosen(Sink... sinks) {
    return Stream.of(sinks).filter(sink -> sink.name().matches(SINKS)).toList();
  }

  private static Figures cpu(Load load) {
    return Figures.of(load.runs, Run::cpu);
  }

  private static void header(String... titles) throws IOException {
    row(titles);
    report("|---".repeat(titles.length) + "|");
  }

  private static void row(String... cells) throws IOException {
    report("| " + String.join(" | ", cells) + " |");
  }

  private static void report(String line) throws IOException {
    Files.writeString(REPORT, line + "\n", APPEND);
  }
}
