package io.firn.benchmark;

import io.firn.benchmark.Workload.Format;
import io.firn.benchmark.Workload.Layout;
import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.SchemaRegistry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The broker, the emulator and the sinks' workers, and the ways to measure sinks side by side. */
final class Testbed implements AutoCloseable {
  static final int RECORDS = Integer.getInteger("firn.benchmark.records", 500_000);
  static final int RUNS = Integer.getInteger("firn.benchmark.runs", 3);
  static final boolean PROFILE = Boolean.getBoolean("firn.benchmark.profile");
  static final String PREVIOUS = System.getProperty("firn.previous");
  static final int PARTITIONS = 4;
  static final int NARROW = 12;
  static final int FIRST_WARM_UPS = 2;

  private static final String SINKS = System.getProperty("firn.benchmark.sinks", ".*");

  final Cluster cluster = Cluster.shared();
  final SchemaRegistry registry = new SchemaRegistry();
  private final Cluster.EmulatorProcess emulator = Cluster.startEmulator();
  private final Map<Sink, MeteredWorker> workers = new EnumMap<>(Sink.class);
  private final Path scratch;
  private boolean avro;

  Testbed(Path scratch) throws Exception {
    this.scratch = scratch;
  }

  /** Those of the sinks that the command line asks for. */
  static List<Sink> chosen(Sink... sinks) {
    return Stream.of(sinks)
        .filter(sink -> sink.name().matches(SINKS))
        .filter(sink -> PREVIOUS != null || !sink.isPreviousRelease())
        .toList();
  }

  static List<Sink> bothServices() {
    return chosen(Sink.CLASSIC, Sink.HIGH_PERFORMANCE);
  }

  /** Workers that start from now on have Confluent's converter. */
  void useAvro() {
    avro = true;
  }

  Workload narrowJson() {
    return new Workload(Format.JSON, Layout.COLUMNS, NARROW, registry);
  }

  Feed narrowFeed() throws InterruptedException {
    return new Feed(cluster, narrowJson(), PARTITIONS);
  }

  /** The sinks take turns to drain each backlog, so that a slow minute touches them all. */
  List<Load> race(List<Sink> sinks, Feed feed, int records, int warmUps, int runs)
      throws Exception {
    List<Load> loads = started(sinks, feed, Map.of());
    loads.forEach(Load::pause);
    for (int round = -warmUps; round < runs; round++) {
      feed.fill(records);
      for (Load load : loads) {
        if (round == 0) {
          load.endWarmUp();
        }
        if (round == 0 && PROFILE) {
          worker(load.sink).profile(feed.topics.get(0) + "-" + load.sink);
        }
        load.drain();
      }
    }
    for (Load load : loads) {
      if (PROFILE) {
        worker(load.sink).endProfile();
      }
      load.close();
    }
    return loads;
  }

  /** Returns when the sinks have logged in, made their tables and stored a few rows. */
  List<Load> started(List<Sink> sinks, Feed feed, Map<String, String> settings) throws Exception {
    feed.fill(1000);
    List<Load> loads = new ArrayList<>();
    for (Sink sink : sinks) {
      loads.add(load(sink, feed, settings));
    }
    loads.forEach(Load::awaitRows);
    return loads;
  }

  Load load(Sink sink, Feed feed, Map<String, String> settings) throws Exception {
    return new Load(sink, worker(sink), feed, account(), settings);
  }

  /** A fresh schema in the emulator. */
  Account account() {
    return Account.at(emulator.login());
  }

  /** The percent of a core that each sink's whole worker takes over the next while. */
  List<Double> idlePercents(List<Sink> sinks) throws Exception {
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

  private MeteredWorker worker(Sink sink) throws Exception {
    if (!workers.containsKey(sink)) {
      workers.put(sink, newWorker(sink, "2g"));
    }
    return workers.get(sink);
  }

  /** A worker that the caller closes. */
  MeteredWorker newWorker(Sink sink, String heap) throws Exception {
    Path folder = Files.createTempDirectory(scratch, sink.name());
    return new MeteredWorker(cluster, sink, avro, heap, folder);
  }

  @Override
  public void close() {
    workers.values().forEach(MeteredWorker::close);
    registry.close();
    emulator.close();
  }
}
