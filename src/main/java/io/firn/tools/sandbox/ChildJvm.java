package io.firn.tools.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.common.Failure;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** A child JVM that can be started again, and that never outlives this one. */
public final class ChildJvm {
  /** For servers whose speed nobody measures: they start sooner without the optimising compiler. */
  public static final List<String> QUICK_START =
      List.of("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC");

  private static final Duration STARTUP = Duration.ofMinutes(3);

  private final String name;
  private final List<String> arguments;
  private final Path log;
  private final BooleanSupplier ready;
  private volatile @Nullable Process process;

  ChildJvm(String name, List<String> javaArguments, Path log, BooleanSupplier ready) {
    this.name = name;
    this.arguments = List.copyOf(javaArguments);
    this.log = log;
    this.ready = ready;
  }

  /** Starts the process and returns at once. */
  public ChildJvm start() throws IOException {
    // Native libraries unpack into the temporary folder, and a killed JVM leaves those files
    // behind.
    Path temporary = log.resolveSibling("tmp");
    Utils.delete(temporary.toFile());
    Files.createDirectories(temporary);
    List<String> command = new ArrayList<>();
    command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
    command.add("-Djava.io.tmpdir=" + temporary);
    command.add("-Dfile.encoding=UTF-8");
    command.add("-Dorg.slf4j.simpleLogger.showDateTime=true");
    command.add("-Dorg.slf4j.simpleLogger.dateTimeFormat=HH:mm:ss.SSS");
    command.addAll(arguments);
    Process started = shell("exec \"$@\"", command);
    process = started;
    // The guard is a shell that kills the child when its standard input closes, which happens
    // however this JVM ends, even by kill -9. It is removed as soon as the child exits, so that it
    // cannot kill a later process with the same id.
    Process guard = shell("read -r _; kill -9 \"$1\"", List.of(Long.toString(started.pid())));
    var unused = started.onExit().thenRun(() -> guard.toHandle().destroyForcibly());
    return this;
  }

  /**
   * Ctrl-C goes to the whole process group. Children ignore it, so that we can stop them in order.
   */
  private Process shell(String script, List<String> parameters) throws IOException {
    List<String> command = new ArrayList<>(List.of("sh", "-c", "trap '' INT; " + script, "sh"));
    command.addAll(parameters);
    return new ProcessBuilder(command)
        .redirectErrorStream(true)
        .redirectOutput(Redirect.appendTo(log.toFile()))
        .start();
  }

  public ChildJvm awaitReady() throws IOException, InterruptedException {
    long start = System.nanoTime();
    while (true) {
      // Read before the readiness check: a one-off process may finish its job and exit in between.
      boolean wasAlive = isAlive();
      if (ready.getAsBoolean()) {
        return this;
      }
      if (!wasAlive) {
        throw failure("ended with status " + process().exitValue());
      }
      if (System.nanoTime() - start > STARTUP.toNanos()) {
        throw failure("was not ready after " + STARTUP.toMinutes() + " minutes");
      }
      Thread.sleep(100);
    }
  }

  private Failure failure(String what) throws IOException {
    List<String> lines =
        new String(Files.readAllBytes(log), UTF_8)
            .lines()
            .filter(line -> !line.startsWith("\t") && !line.contains("] INFO "))
            .toList();
    String last = String.join("\n  ", lines.subList(Math.max(0, lines.size() - 5), lines.size()));
    return Failure.fatal("The %s %s. From %s:%n  %s".formatted(name, what, log, last));
  }

  /** Asks the process to end, and kills it if it is still running after the timeout. */
  public void stop(Duration timeout) {
    Process running = process;
    if (running != null) {
      running.destroy();
      var unused =
          running
              .onExit()
              .completeOnTimeout(running, timeout.toMillis(), TimeUnit.MILLISECONDS)
              .join();
      kill();
    }
  }

  /** As kill -9. Returns when the process is gone. */
  public void kill() {
    Process running = process;
    if (running != null) {
      var unused = running.destroyForcibly().onExit().join();
    }
  }

  public boolean isAlive() {
    return process().isAlive();
  }

  public long pid() {
    return process().pid();
  }

  public Path log() {
    return log;
  }

  String name() {
    return name;
  }

  private Process process() {
    return Objects.requireNonNull(process, "not started");
  }

  static List<String> arguments(List<String> options, String classpath, String... main) {
    return Stream.of(options, List.of("-cp", classpath), List.of(main))
        .flatMap(List::stream)
        .toList();
  }

  static String write(Path file, Map<String, String> settings) throws IOException {
    Properties properties = new Properties();
    properties.putAll(settings);
    Files.createDirectories(file.getParent());
    try (OutputStream out = Files.newOutputStream(file)) {
      properties.store(out, "Written at each start; changes do not last.");
    }
    return file.toString();
  }
}
