package io.firn.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.tools.sandbox.Build;
import io.firn.tools.sandbox.ChildJvm;
import io.firn.tools.sandbox.ConnectApi;
import io.firn.tools.sandbox.Ports;
import io.firn.tools.sandbox.Worker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.kafka.common.utils.Utils;

/** A real Connect worker. {@link ChildJvm} kills it, starts it again, and gives its pid and log. */
public record ConnectWorker(ChildJvm server, ConnectApi api) implements AutoCloseable {

  /** How a worker differs from the sandbox's. */
  public static final class Builder {
    private final String bootstrap;
    private final Map<String, String> overrides = new HashMap<>();
    private final List<Path> plugins = new ArrayList<>();
    private final List<String> javaOptions = new ArrayList<>(List.of("-Xmx512m"));
    private String group = Cluster.unique("workers");
    private String classpathFile = "kafka.classpath";
    private boolean quickStart = true;
    private Map<String, String> base;
    private Path archive;

    Builder(String bootstrap) {
      this.bootstrap = bootstrap;
    }

    /** Workers of one group, or from one builder, share connectors. */
    public Builder group(String name) {
      group = name;
      return this;
    }

    public Builder set(String key, String value) {
      overrides.put(key, value);
      return this;
    }

    /** Replaces all of the sandbox's worker settings, but for its address and plugin path. */
    public Builder settings(Map<String, String> all) {
      base = all;
      return this;
    }

    /** A jar or folder, with or without service manifests. */
    public Builder plugin(Path path) {
      plugins.add(path);
      return this;
    }

    /** Another release's archive, in place of the one just built and of any other plugin. */
    public Builder archive(Path zip) {
      archive = zip;
      return this;
    }

    public Builder heap(String size) {
      return javaOption("-Xmx" + size);
    }

    public Builder javaOption(String option) {
      javaOptions.add(option);
      return this;
    }

    /** The JVM's normal compiler and collector: slower to start, and the only fair ones to time. */
    public Builder fullSpeed() {
      quickStart = false;
      return this;
    }

    /** Connect 3.6.2. */
    public Builder oldest() {
      classpathFile = "oldest-worker/kafka.classpath";
      return this;
    }

    public ConnectWorker start() throws Exception {
      Map<String, String> settings =
          new HashMap<>(base == null ? Worker.settings(bootstrap, group) : base);
      settings.putAll(overrides);
      List<String> options = new ArrayList<>(quickStart ? ChildJvm.QUICK_START : List.of());
      options.addAll(javaOptions);
      String classpath = Files.readString(Build.product(classpathFile)).strip();
      int port = Ports.free();
      Path folder = Cluster.folder("worker");
      ChildJvm server = Worker.in(folder, port, settings, plugins, classpath, options);
      if (archive != null) {
        replaceWithArchive(folder.resolve("plugins"));
      }
      Scratch.atExit(server::kill);
      return new ConnectWorker(server.start().awaitReady(), new ConnectApi(Worker.url(port)));
    }

    private void replaceWithArchive(Path pluginPath) throws IOException {
      Utils.delete(pluginPath.toFile());
      try (ZipFile zip = new ZipFile(archive.toFile())) {
        for (ZipEntry entry : zip.stream().filter(each -> !each.isDirectory()).toList()) {
          Path file = pluginPath.resolve(entry.getName());
          Files.createDirectories(file.getParent());
          Files.copy(zip.getInputStream(entry), file);
        }
      }
    }
  }

  /** Creates or updates the connector that the config names. Closing the result deletes it. */
  public Connector run(Map<String, String> config) {
    Connector connector = new Connector(api, config.get("name"));
    connector.call("PUT", "/config", config).ok();
    return connector;
  }

  /** A connector, as seen through one worker. */
  public record Connector(ConnectApi api, String name) implements AutoCloseable {
    /** Calls a path below the connector's own, and tries again during a rebalance. */
    public ConnectApi.Reply call(String method, String path, Object body) {
      ConnectApi.Reply[] reply = new ConnectApi.Reply[1];
      Await.until(
          "the rebalance to end",
          () -> {
            reply[0] = api.call(method, "/connectors/" + name + path, body);
            return reply[0].status() < 400
                || !reply[0].text().matches("(?is).*(rebalanc|momentarily).*");
          });
      return reply[0];
    }

    /** As {@link Await#equal}, but fails at once, with the trace, if the connector does. */
    public <T> void await(String what, T expected, Callable<T> actual) {
      Await.equal(
          what,
          expected,
          () -> {
            assertThat(api.failure(name)).as("failure of " + name).isEmpty();
            return actual.call();
          });
    }

    public void awaitRows(Account account, String table, long rows) {
      await("rows in " + table, rows, () -> account.count(table));
    }

    public void awaitRunning(int tasks) {
      await(
          "running tasks",
          tasks,
          () -> states().stream().filter("RUNNING"::equals).toList().size());
    }

    /** Returns the stack trace. */
    public String awaitFailure() {
      Await.until(name + " to fail", () -> api.failure(name).isPresent());
      return api.failure(name).orElseThrow();
    }

    /** Stops the connector and waits for its tasks to go, so that its offsets can be changed. */
    public void stop() {
      call("PUT", "/stop", null).ok();
      Await.equal("stopped tasks", List.of(), this::states);
    }

    private List<String> states() {
      return call("GET", "/status", null).ok().path("tasks").findValuesAsText("state");
    }

    @Override
    public void close() {
      call("DELETE", "", null).ok();
    }
  }

  /** SIGSTOP. */
  public void freeze() throws Exception {
    signal("STOP", server.pid());
  }

  /** SIGCONT. */
  public void thaw() throws Exception {
    signal("CONT", server.pid());
  }

  /** Sends a signal to a process, or with a negative id to a process group. */
  public static void signal(String name, long pid) throws Exception {
    Process kill = new ProcessBuilder("sh", "-c", "kill -s " + name + " -- " + pid).start();
    assertThat(kill.waitFor()).as("kill's status").isZero();
  }

  @Override
  public void close() {
    server.kill();
  }
}
