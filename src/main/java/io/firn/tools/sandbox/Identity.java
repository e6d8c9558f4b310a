package io.firn.tools.sandbox;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.firn.common.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;

/** A sandbox's ports and key. They are chosen at its first start, and kept for every later one. */
public record Identity(
    int brokerPort, int controllerPort, int workerPort, EmulatedAccount account) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String FILE = "identity.json";

  /** The identity of the sandbox that is running in the folder. */
  public static Identity ofRunning(Path folder) throws IOException {
    // A stopped sandbox's ports may belong to another program by now, so nothing is sent to them.
    if (!Files.exists(folder.resolve(FILE)) || !FolderLock.isHeld(folder)) {
      throw Failure.fatal(
          "No sandbox is running in %s. Start one with 'firn sandbox', or name its folder with --sandbox."
              .formatted(folder.toAbsolutePath().normalize()));
    }
    return read(folder);
  }

  static Identity readOrCreate(Path folder, boolean usualPorts) throws IOException {
    if (Files.exists(folder.resolve(FILE))) {
      return read(folder);
    }
    for (String ours : List.of("broker", "worker", "emulator")) {
      if (Files.exists(folder.resolve(ours))) {
        throw Failure.fatal(
            "%s is not a sandbox, and its '%s' would be overwritten. Choose another folder with --sandbox."
                .formatted(folder, ours));
      }
    }
    Identity identity =
        new Identity(
            usualPorts ? Ports.free(9092) : Ports.free(),
            Ports.free(),
            usualPorts ? Ports.free(8083) : Ports.free(),
            EmulatedAccount.of(Ports.free(), EmulatedAccount.newKeys()));
    writePrivately(folder.resolve(FILE), identity);
    return identity;
  }

  private static Identity read(Path folder) throws IOException {
    Path file = folder.resolve(FILE);
    try {
      return JSON.readValue(file.toFile(), Identity.class);
    } catch (JsonProcessingException e) {
      throw Failure.fatal(file + " is damaged. Remove the folder to start afresh.");
    }
  }

  /** Replaces the file in one step, with JSON that only its owner can read. */
  static void writePrivately(Path file, Object content) throws IOException {
    Path draft = Files.createTempFile(file.getParent(), "draft", ".json");
    Files.writeString(
        draft, JSON.writerWithDefaultPrettyPrinter().writeValueAsString(content) + "\n");
    Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  public String bootstrap() {
    return Ports.HOST + ":" + brokerPort;
  }

  public ConnectApi connect() {
    return new ConnectApi(Worker.url(workerPort));
  }

  void requireFreePorts() throws InterruptedException {
    for (int port : List.of(brokerPort, controllerPort, workerPort, account.port())) {
      // A process that was just killed holds its port a moment longer.
      for (int tries = 0; tries < 20 && !Ports.isFree(port); tries++) {
        Thread.sleep(100);
      }
      if (!Ports.isFree(port)) {
        throw Failure.fatal(
            "Port %s is in use, and a sandbox keeps its addresses. Stop the program that has it, or start another sandbox with --sandbox DIR."
                .formatted(port));
      }
    }
  }
}
