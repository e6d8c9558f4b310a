package io.firn.benchmark;

import static io.firn.benchmark.Figures.text;
import static io.firn.benchmark.Testbed.FIRST_WARM_UPS;
import static io.firn.benchmark.Testbed.NARROW;
import static io.firn.benchmark.Testbed.PARTITIONS;
import static io.firn.benchmark.Testbed.RECORDS;
import static io.firn.benchmark.Testbed.RUNS;

import io.firn.benchmark.Load.Run;
import io.firn.benchmark.Workload.Format;
import io.firn.benchmark.Workload.Layout;
import java.io.IOException;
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
 * Writes the tables of docs/reference/performance.md that are not about alerts. That page gives the
 * method and the options. It fails on a wrong row count, and never on a slow figure.
 */
@Tag("benchmark")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class BenchmarkIT {
  private static final String WORKLOADS = System.getProperty("firn.benchmark.workloads", "");

  @TempDir private static Path scratch;
  private static Testbed testbed;
  private static Report report;

  @BeforeAll
  static void start() throws Exception {
    report = new Report("benchmark.md");
    testbed = new Testbed(scratch);
  }

  @AfterAll
  static void stop() throws IOException {
    testbed.close();
    report.close();
  }

  @Test
  @Order(1)
  void comparison() throws Exception {
    List<Workload> workloads =
        Stream.of(
                testbed.narrowJson(),
                new Workload(Format.JSON, Layout.CONTENT, NARROW, testbed.registry),
                new Workload(Format.JSON, Layout.COLUMNS, 200, testbed.registry),
                new Workload(Format.AVRO, Layout.COLUMNS, NARROW, testbed.registry),
                new Workload(Format.AVRO, Layout.CONTENT, NARROW, testbed.registry),
                new Workload(Format.AVRO, Layout.COLUMNS, 200, testbed.registry))
            .filter(workload -> workload.toString().matches(".*(" + WORKLOADS + ").*"))
            .toList();
    if (workloads.stream().anyMatch(workload -> workload.format == Format.AVRO)) {
      testbed.useAvro();
    }
    for (Workload workload : workloads) {
      boolean first = workload == workloads.get(0);
      List<Sink> sinks =
          Testbed.chosen(Sink.values()).stream()
              .filter(sink -> !sink.hasRules())
              .filter(sink -> sink != Sink.ICEBERG_2 && sink != Sink.ICEBERG_3)
              .filter(sink -> sink != Sink.EXACT_JSON || workload.format == Format.JSON)
              .filter(sink -> sink != Sink.BARE_SDK || workload.format == Format.JSON)
              .toList();
      Feed feed = new Feed(testbed.cluster, workload, PARTITIONS);
      int records = RECORDS * NARROW / workload.fields;
      List<Load> loads = testbed.race(sinks, feed, records, first ? FIRST_WARM_UPS : 1, RUNS);
      report.table(
          "%s: %,d records of %,d bytes a run".formatted(workload, records, feed.meanBytes()),
          "Sink",
          "CPU µs/record",
          "Of official",
          "With the JIT",
          "GC µs",
          "Records/s",
          "Peak heap MB");
      double official = loads.get(0).sink == Sink.OFFICIAL ? loads.get(0).cpu().median() : 0;
      for (Load load : loads) {
        report.row(
            load.sink.title,
            load.cpu().spread(1),
            official > 0 ? text(load.cpu().median() / official, 2) : "",
            text(load.cpuWithCompiler(), 1),
            text(Figures.of(load.runs, Run::collector).median(), 1),
            Figures.of(load.runs, Run::perSecond).spread(0),
            Figures.of(load.runs, Run::heap).spread(0));
      }
    }
  }

  @Test
  @Order(2)
  void scaling() throws Exception {
    report.table(
        "Scaling", "Sink", "Records", "Fields", "CPU s", "µs/record", "Records/s", "Peak heap MB");
    scale(RECORDS / 5, NARROW);
    scale(RECORDS * 2, NARROW);
    scale(RECORDS / 25, 20);
    scale(RECORDS / 25, 200);
  }

  private static void scale(int records, int fields) throws Exception {
    Feed feed =
        new Feed(
            testbed.cluster,
            new Workload(Format.JSON, Layout.COLUMNS, fields, testbed.registry),
            PARTITIONS);
    for (Load load : testbed.race(Testbed.bothServices(), feed, records, 0, 1)) {
      Run run = load.runs.get(0);
      report.row(
          load.sink.title,
          text(records, 0),
          text(fields, 0),
          text(run.cpu() * records / 1e6, 2),
          text(run.cpu(), 1),
          text(run.perSecond(), 0),
          text(run.heap(), 0));
    }
  }

  @Test
  @Order(2)
  void spreading() throws Exception {
    int records = RECORDS * 2;
    report.table(
        "The same %,d records over more partitions and topics".formatted(records),
        "Topics",
        "Partitions of each",
        "CPU µs/record",
        "Times",
        "Records/s",
        "Peak heap MB");
    // The first row would otherwise pay for a worker that is still being compiled.
    testbed.race(List.of(Sink.EXACT_JSON), testbed.narrowFeed(), RECORDS, 1, 1);
    double first = spread(records, 1, PARTITIONS, 0);
    spread(records, 1, 1000, first);
    spread(records, 100, 1, first);
  }

  /** Returns the CPU for each record, and reports it against the first row's, unless that is 0. */
  private static double spread(int records, int topics, int partitions, double first)
      throws Exception {
    Feed feed = new Feed(testbed.cluster, testbed.narrowJson(), topics, partitions);
    Load load = testbed.race(List.of(Sink.EXACT_JSON), feed, records, 1, RUNS).get(0);
    double cpu = load.cpu().median();
    report.row(
        text(topics, 0),
        text(partitions, 0),
        load.cpu().spread(1),
        first > 0 ? text(cpu / first, 2) : "",
        text(Figures.of(load.runs, Run::perSecond).median(), 0),
        text(Figures.of(load.runs, Run::heap).median(), 0));
    return cpu;
  }

  @Test
  @Order(2)
  void starting() throws Exception {
    report.table(
        "Seconds from a new connector to a row of each of 1,000 partitions", "Sink", "Seconds");
    Feed feed = new Feed(testbed.cluster, testbed.narrowJson(), 1000);
    feed.fill(1000);
    Map<Sink, List<Double>> seconds = new EnumMap<>(Sink.class);
    for (int round = -1; round < RUNS; round++) {
      for (Sink sink :
          Testbed.chosen(
              Sink.CLASSIC,
              Sink.HIGH_PERFORMANCE,
              Sink.PREVIOUS_CLASSIC,
              Sink.PREVIOUS_HIGH_PERFORMANCE)) {
        long start = System.nanoTime();
        try (Load load = testbed.load(sink, feed, Map.of("buffer.flush.time", "1"))) {
          load.awaitRows();
          if (round >= 0) {
            seconds
                .computeIfAbsent(sink, s -> new ArrayList<>())
                .add((System.nanoTime() - start) / 1e9);
          }
        }
      }
    }
    for (Map.Entry<Sink, List<Double>> runs : seconds.entrySet()) {
      report.row(runs.getKey().title, Figures.of(runs.getValue(), run -> run).spread(1));
    }
  }

  @Test
  @Order(3)
  void memory() throws Exception {
    report.table(
        "Most heap left by a full collection during the run, in MB",
        "Sink",
        "Backlog",
        "Live heap");
    for (int records : new int[] {RECORDS / 5, RECORDS * 2}) {
      Feed feed = testbed.narrowFeed();
      List<Load> loads = testbed.started(Testbed.bothServices(), feed, Map.of());
      loads.forEach(Load::pause);
      feed.fill(records);
      for (Load load : loads) {
        try (load) {
          report.row(load.sink.title, text(records, 0), text(load.drainCollecting(), 0));
        }
      }
    }
  }

  @Test
  @Order(4)
  void idling() throws Exception {
    report.table("Percent of a core, whole worker", "Sink", "No connector", "One idle task");
    List<Sink> sinks = Testbed.bothServices();
    List<Double> empty = testbed.idlePercents(sinks);
    Feed feed = testbed.narrowFeed();
    List<Load> loads = testbed.started(sinks, feed, Map.of());
    List<Double> idle = testbed.idlePercents(sinks);
    for (int i = 0; i < sinks.size(); i++) {
      report.row(sinks.get(i).title, text(empty.get(i), 2), text(idle.get(i), 2));
      loads.get(i).close();
    }
  }

  @Test
  @Order(5)
  void iceberg() throws Exception {
    List<Sink> sinks = List.of(Sink.HIGH_PERFORMANCE, Sink.ICEBERG_2, Sink.ICEBERG_3);
    List<Load> loads = testbed.race(sinks, testbed.narrowFeed(), RECORDS, FIRST_WARM_UPS, RUNS);
    report.table("Flat records into Iceberg", "Sink", "CPU µs/record", "Of a standard table");
    for (Load load : loads) {
      report.row(
          load.sink.title,
          load.cpu().spread(1),
          text(load.cpu().median() / loads.get(0).cpu().median(), 2));
    }
  }
}
