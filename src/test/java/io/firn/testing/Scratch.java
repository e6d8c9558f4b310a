package io.firn.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.apache.kafka.common.utils.Utils;

/** Folders and servers that last as long as the test JVM. */
final class Scratch {
  private static final Deque<AutoCloseable> AT_EXIT = new ConcurrentLinkedDeque<>();

  static {
    Runtime.getRuntime()
        .addShutdownHook(
            new Thread(() -> AT_EXIT.forEach(each -> Utils.closeQuietly(each, "scratch"))));
  }

  private Scratch() {}

  static Path folder() {
    try {
      Path folder = Files.createTempDirectory("firn-test-");
      atExit(() -> Utils.delete(folder.toFile()));
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** What is registered last is closed first. */
  static void atExit(AutoCloseable action) {
    AT_EXIT.addFirst(action);
  }
}
