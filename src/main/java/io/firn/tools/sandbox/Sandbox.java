package io.firn.tools.sandbox;

import io.firn.common.Failure;
import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.apache.kafka.common.utils.Utils;

/** A broker, a Connect worker with Firn installed, and the emulator, all kept in one folder. */
public final class Sandbox implements AutoCloseable {
  public static final String DEFAULT_FOLDER = ".sandbox";

  private static final Duration STOP_TIMEOUT = Duration.ofSeconds(8);

  /**
   * A broker restarted after a kill must wait for its old session to expire, so that is kept short.
   */
  private static final Map<String, String> SHORT_SESSION =
      Map.of("broker.session.timeout.ms", "3000", "broker.heartbeat.interval.ms", "500");

  private final Path folder;
  private final boolean throwAway;
  private final Closeable lock;
  private final Identity identity;

  /** The most recently started comes first, which is the order in which they are stopped. */
  private final List<ChildJvm> servers = new CopyOnWriteArrayList<>();

  private volatile boolean closed;

  private Sandbox(Path given, boolean throwAway) throws IOException, InterruptedException {
    this.folder = given.toAbsolutePath().normalize();
    this.throwAway = throwAway;
    if (folder.toString().contains(",")) {
      throw Failure.fatal(
          "Kafka cannot use a folder with a comma in its path: %s. Choose another with --sandbox."
              .formatted(folder));
    }
    Files.createDirectories(folder);
    lock = FolderLock.take(folder);
    identity = Identity.readOrCreate(folder, given.equals(Path.of(DEFAULT_FOLDER)));
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  public static Sandbox in(Path folder) throws IOException, InterruptedException {
    return new Sandbox(folder, false);
  }

  /** A sandbox whose folder is deleted when it is closed. */
  public static Sandbox throwAway() throws IOException, InterruptedException {
    return new Sandbox(Files.createTempDirectory("firn-"), true);
  }

  public Identity identity() {
    return identity;
  }

  /** Returns when all three processes are ready. */
  public void start(List<Path> plugins) throws IOException, InterruptedException {
    Files.deleteIfExists(readyFile());
    identity.requireFreePorts();
    launch(plugins);
    for (int i = servers.size() - 1; i >= 0; i--) {
      servers.get(i).awaitReady();
    }
    announce();
  }

  private synchronized void launch(List<Path> plugins) throws IOException, InterruptedException {
    if (closed) {
      return;
    }
    ChildJvm broker =
        Broker.in(
            folder.resolve("broker"),
            identity.brokerPort(),
            identity.controllerPort(),
            SHORT_SESSION);
    servers.add(0, broker.start());
    ChildJvm emulator =
        identity
            .account()
            .server(folder.resolve("emulator"), List.of("-Xmx2g", "-XX:+UseSerialGC"));
    servers.add(0, emulator.start());
    ChildJvm worker =
        Worker.in(
            folder.resolve("worker"),
            identity.workerPort(),
            Worker.settings(identity.bootstrap(), "firn-sandbox"),
            plugins,
            Build.kafkaClasspath(),
            List.of("-Xmx1g"));
    servers.add(0, worker.start());
  }

  /** Restarts any process that exits, until the sandbox is closed or a restart fails. */
  public void supervise(Consumer<String> progress) throws IOException, InterruptedException {
    while (!closed) {
      List<ChildJvm> ended = servers.stream().filter(server -> !server.isAlive()).toList();
      // A signal to the process group may end a child just before the shutdown hook closes the
      // sandbox. Wait, so as not to restart that child.
      Thread.sleep(500);
      if (!ended.isEmpty() && restart(ended, progress)) {
        for (ChildJvm server : ended) {
          server.awaitReady();
        }
        announce();
        progress.accept("Ready again.");
      }
    }
  }

  private synchronized boolean restart(List<ChildJvm> ended, Consumer<String> progress)
      throws IOException {
    if (closed) {
      return false;
    }
    for (ChildJvm server : ended) {
      progress.accept(
          "The %s ended; starting it again. See %s".formatted(server.name(), server.log()));
      server.start();
    }
    return true;
  }

  private synchronized void announce() throws IOException {
    if (closed) {
      return;
    }
    Map<String, Long> pids = new LinkedHashMap<>();
    servers.forEach(server -> pids.put(server.name(), server.pid()));
    Map<String, Object> facts = new LinkedHashMap<>();
    facts.put("connect", identity.connect().url());
    facts.put("bootstrap", identity.bootstrap());
    facts.put("pids", pids);
    facts.put("config", identity.account().settings());
    Identity.writePrivately(readyFile(), facts);
  }

  /** The file that tells other programs that the sandbox is ready, and how to reach it. */
  public Path readyFile() {
    return folder.resolve("sandbox.json");
  }

  @Override
  public synchronized void close() {
    if (closed) {
      return;
    }
    closed = true;
    for (ChildJvm server : servers) {
      server.stop(throwAway ? Duration.ZERO : STOP_TIMEOUT);
    }
    try (lock) {
      Utils.delete((throwAway ? folder : readyFile()).toFile());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
