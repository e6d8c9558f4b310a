package io.firn.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.firn.testing.Await;
import io.firn.tools.sandbox.ConnectApi;
import io.firn.tools.sandbox.Ports;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** One sandbox's life, as a user drives it. Each start takes seconds, so it is one story. */
class SandboxIT {
  private static final String NAME = "my sandbox";
  private static final String QUERY =
      "SELECT record_content:n AS n, record_metadata:key AS k, record_metadata:headers:stamp AS s FROM from_env ORDER BY 1";

  @TempDir Path folder;

  @Test
  void itKeepsEverythingThroughAKillAndLeavesNoProcessWhenStopped() throws Exception {
    Path plugin = jarOfStamp();
    JsonNode first;
    try (Command sandbox = firn("", "sandbox", "--plugin", plugin.toString())) {
      first = ready(sandbox);
      assertThat(firn("", "sandbox").exits(1).err()).contains("already running");
      createConnector(first);
      String records = "{\"n\": 1, \"who\": \"Zoë\"}\r\n\r\n{\"n\": 2, \"who\": 1.50}";
      assertThat(
              firn(records, "produce", "--key", "whom", "--partitions", "3", "t", "-")
                  .exits(1)
                  .err())
          .contains("line 1", "--key", "Sent 0 records");
      assertThat(
              firn(records, "produce", "--key", "who", "--partitions", "5", "t", "-")
                  .exits(0)
                  .err())
          .contains("Sent 2 records", "3 partitions");
      awaitRows("{'N':1,'K':'Zoë','S':'seen'}", "{'N':2,'K':'1.50','S':'seen'}");
      assertThat(folder.resolve(NAME).resolve("emulator/statements.log"))
          .content()
          .contains("from_env");
    }
    // That was kill -9 of the command alone, which must take its children with it.
    awaitGone(first);
    Files.delete(readyFile());

    int port = URI.create(first.get("connect").asText()).getPort();
    Await.until("the port", () -> Ports.isFree(port));
    try (ServerSocket taken = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
      assertThat(firn("", "sandbox").exits(1).err())
          .contains("Port " + taken.getLocalPort() + " is in use");
    }

    try (Command sandbox = firn("", "sandbox", "--plugin", plugin.toString())) {
      JsonNode second = ready(sandbox);
      for (String fact : List.of("connect", "bootstrap", "config")) {
        assertThat(second.get(fact)).isEqualTo(first.get(fact));
      }
      long emulator = second.at("/pids/emulator").asLong();
      ProcessHandle.of(emulator).orElseThrow().destroyForcibly();
      Await.until("a new emulator", () -> ready(sandbox).at("/pids/emulator").asLong() != emulator);
      JsonNode third = ready(sandbox);
      firn("{\"n\": 3}", "produce", "t", "-").exits(0);
      awaitRows(
          "{'N':1,'K':'Zoë','S':'seen'}",
          "{'N':2,'K':'1.50','S':'seen'}",
          "{'N':3,'K':null,'S':'seen'}");

      sandbox.process().destroy();
      sandbox.exits(128 + 15);
      third.get("pids").forEach(pid -> assertThat(ProcessHandle.of(pid.asLong())).isEmpty());
      assertThat(readyFile()).doesNotExist();
    }
  }

  private void createConnector(JsonNode sandbox) throws Exception {
    Map<String, String> config = new HashMap<>();
    sandbox.get("config").forEachEntry((key, value) -> config.put(key, value.asText()));
    Path secrets =
        Files.writeString(folder.resolve("secrets"), "key=" + config.get("snowflake.private.key"));
    config.put("snowflake.private.key", "${file:" + secrets + ":key}");
    config.put("snowflake.topic2table.map", "t:${env:FIRN_TEST_TABLE}");
    config.put("name", "mine");
    config.put("connector.class", "io.firn.connect.FirnSinkConnector");
    config.put("topics", "t");
    config.put("buffer.flush.time", "1");
    config.put("transforms", "stamp");
    config.put("transforms.stamp.type", Stamp.class.getName());
    new ConnectApi(sandbox.get("connect").asText()).create(config);
  }

  private void awaitRows(String... rows) {
    Await.equal(
        "rows",
        String.join("\n", rows).replace('\'', '"') + "\n",
        () -> {
          Command sql = firn("", "sql", "--format", "json", QUERY);
          return sql.process().waitFor() == 0 ? sql.out() : sql.err();
        });
  }

  private JsonNode ready(Command sandbox) throws Exception {
    Await.until(
        "the sandbox",
        () -> {
          assertThat(sandbox.process().isAlive()).as(sandbox.err()).isTrue();
          return Files.exists(readyFile());
        });
    return new ObjectMapper().readTree(readyFile().toFile());
  }

  /** An orphan that has ended keeps its id until it is reaped, but has no command any more. */
  private static void awaitGone(JsonNode sandbox) {
    assertThat(sandbox.get("pids").fieldNames())
        .toIterable()
        .containsOnly("broker", "worker", "emulator");
    for (JsonNode pid : sandbox.get("pids")) {
      Await.until(
          "process " + pid + " to end",
          () -> ProcessHandle.of(pid.asLong()).flatMap(each -> each.info().command()).isEmpty());
    }
  }

  private Path readyFile() {
    return folder.resolve(NAME).resolve("sandbox.json");
  }

  private Command firn(String input, String command, String... arguments) throws Exception {
    List<String> all = new ArrayList<>(List.of(command, "--sandbox", NAME));
    all.addAll(List.of(arguments));
    return Command.start(folder, input, all.toArray(String[]::new));
  }

  private Path jarOfStamp() throws Exception {
    Path jar = folder.resolve("stamp.jar");
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar));
        var in = Stamp.class.getResourceAsStream("Stamp.class")) {
      zip.putNextEntry(new ZipEntry("io/firn/it/Stamp.class"));
      in.transferTo(zip);
    }
    return jar;
  }
}
