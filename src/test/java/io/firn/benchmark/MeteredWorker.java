package io.firn.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.benchmark.plugin.BareSdkTask;
import io.firn.benchmark.plugin.DiscardingTask;
import io.firn.benchmark.plugin.Rival;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker;
import io.firn.testing.OfficialTask;
import io.firn.tools.sandbox.Build;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import java.util.zip.ZipOutputStream;

/** A worker process whose CPU and heap are read from outside it. This needs Linux's /proc. */
final class MeteredWorker implements AutoCloseable {
  /**
   * The tuning of Kafka's own start script. Compiler threads that stay for good can be accounted
   * for. A sink that allocates little would go on paying for the first use of the heap's pages long
   * after the others, so that is done at the start.
   */
  private static final List<String> JAVA_OPTIONS =
      List.of(
          "-XX:+UseG1GC",
          "-XX:MaxGCPauseMillis=20",
          "-XX:InitiatingHeapOccupancyPercent=35",
          "-XX:+AlwaysPreTouch",
          "-XX:-UseDynamicNumberOfCompilerThreads");

  private static final double SECONDS_PER_TICK = 0.01;

  /**
   * CPU seconds.
   *
   * @param work all of the process but the JIT compiler, whose work ends in a long-lived worker
   * @param collector the part of that which went to garbage collection
   */
  record Cpu(double work, double collector, double compiler) {
    Cpu since(Cpu earlier) {
      return new Cpu(
          work - earlier.work, collector - earlier.collector, compiler - earlier.compiler);
    }
  }

  final ConnectWorker connect;
  private final Path folder;
  private final Path gcLog;
  private int gcLogRead;

  MeteredWorker(Cluster cluster, Sink sink, boolean avro, String heap, Path folder)
      throws Exception {
    this.folder = folder;
    gcLog = folder.resolve("gc.log");
    ConnectWorker.Builder builder = cluster.newWorker().fullSpeed().plugin(rivals(sink));
    if (avro) {
      // Its jar is where Confluent's converter is to be had.
      builder.plugin(OfficialTask.JAR);
    }
    if (sink.isPreviousRelease()) {
      builder.archive(Path.of(Testbed.PREVIOUS));
    }
    builder.heap(heap).javaOption("-Xms" + heap);
    JAVA_OPTIONS.forEach(builder::javaOption);
    Stream.of(System.getProperty("firn.benchmark.java", "").split(" ", -1))
        .filter(option -> !option.isEmpty())
        .forEach(builder::javaOption);
    connect = builder.javaOption("-Xlog:gc:file=" + gcLog + "::filecount=0").start();
  }

  Cpu cpu() throws IOException {
    Path process = Path.of("/proc/" + connect.server().pid());
    double collector = 0;
    double compiler = 0;
    for (String thread : process.resolve("task").toFile().list()) {
      String stat;
      try {
        stat = Files.readString(process.resolve("task/" + thread + "/stat"));
      } catch (IOException e) {
        continue; // It has ended, as the threads sought here never do.
      }
      collector += stat.contains("(GC Thread") || stat.contains("(G1 ") ? seconds(stat) : 0;
      compiler += stat.contains(" CompilerThre") ? seconds(stat) : 0;
    }
    return new Cpu(
        seconds(Files.readString(process.resolve("stat"))) - compiler, collector, compiler);
  }

  /** User and system time, which are the 14th and 15th fields. */
  private static double seconds(String stat) {
    String[] fields = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
    return (Long.parseLong(fields[11]) + Long.parseLong(fields[12])) * SECONDS_PER_TICK;
  }

  /** Clears away earlier garbage, and starts the period of {@link #peakHeapMegabytes}. */
  void collectGarbage() throws Exception {
    gcLogRead = Files.readString(gcLog).length();
    jcmd("GC.run");
  }

  /**
   * The most that a collection of this kind has left in the heap. All but full ones leave old
   * garbage.
   */
  int peakHeapMegabytes(String kind) throws IOException {
    return Pattern.compile(kind + " .*->(\\d+)M")
        .matcher(Files.readString(gcLog).substring(gcLogRead))
        .results()
        .mapToInt(pause -> Integer.parseInt(pause.group(1)))
        .max()
        .orElseThrow();
  }

  /** What a full collection leaves now. */
  int liveHeapMegabytes() throws Exception {
    collectGarbage();
    return peakHeapMegabytes("Pause Full");
  }

  long liveInstances(String className) throws Exception {
    return Pattern.compile("(\\d+) +\\d+ +" + Pattern.quote(className) + "\\s")
        .matcher(jcmd("GC.class_histogram"))
        .results()
        .mapToLong(line -> Long.parseLong(line.group(1)))
        .sum();
  }

  /** Starts a flight recording, which {@link #endProfile} writes to target/. */
  void profile(String name) throws Exception {
    Path file = Path.of("target", name + ".jfr").toAbsolutePath();
    jcmd("JFR.start", "name=load", "settings=profile", "filename=" + file);
  }

  void endProfile() throws Exception {
    jcmd("JFR.stop", "name=load");
  }

  String jcmd(String... arguments) throws Exception {
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "jcmd").toString());
    command.add(Long.toString(connect.server().pid()));
    command.addAll(List.of(arguments));
    Process jcmd = new ProcessBuilder(command).redirectErrorStream(true).start();
    String said = new String(jcmd.getInputStream().readAllBytes(), UTF_8);
    assertThat(jcmd.waitFor()).as(said).isZero();
    return said;
  }

  /** A plugin of the tasks that Firn is compared with. */
  private Path rivals(Sink sink) throws IOException {
    Path plugin = Files.createDirectories(folder.resolve("rivals"));
    try (var jar = new ZipOutputStream(Files.newOutputStream(plugin.resolve("rivals.jar")))) {
      for (Class<?> top :
          List.of(Rival.class, DiscardingTask.class, BareSdkTask.class, OfficialTask.class)) {
        for (Class<?> type : top.getNestMembers()) {
          String file = type.getName().replace('.', '/') + ".class";
          jar.putNextEntry(new ZipEntry(file));
          try (InputStream bytes = type.getClassLoader().getResourceAsStream(file)) {
            bytes.transferTo(jar);
          }
        }
      }
    }
    if (sink == Sink.BARE_SDK) {
      copyFirnsLibraries(plugin);
    }
    return plugin;
  }

  private static void copyFirnsLibraries(Path plugin) throws IOException {
    try (ZipFile archive = new ZipFile(Build.archive().toFile())) {
      for (ZipEntry entry : archive.stream().toList()) {
        if (entry.getName().matches(".*/lib/(?!firn-).*\\.jar")) {
          String name = Path.of(entry.getName()).getFileName().toString();
          Files.copy(archive.getInputStream(entry), plugin.resolve(name));
        }
      }
    }
  }

  @Override
  public void close() {
    connect.close();
  }
}
