package io.firn.tools.sandbox;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import io.firn.common.Failure;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;

/**
 * A file lock that shows other processes that a sandbox is running in a folder. The operating
 * system releases it however the process ends.
 */
final class FolderLock {
  private static final String FILE = "sandbox.lock";

  private FolderLock() {}

  static Closeable take(Path folder) throws IOException, InterruptedException {
    FileChannel file = FileChannel.open(folder.resolve(FILE), CREATE, WRITE);
    // Another command may be holding the lock for a moment, inside isHeld().
    for (int tries = 0; tries < 20; tries++) {
      if (file.tryLock() != null) {
        return file;
      }
      Thread.sleep(100);
    }
    file.close();
    throw Failure.fatal(
        "A sandbox is already running in %s. Stop it, or start another with --sandbox DIR."
            .formatted(folder));
  }

  /**
   * Must not be called in the sandbox's own process, where closing the file would release the lock.
   */
  static boolean isHeld(Path folder) throws IOException {
    try (FileChannel file = FileChannel.open(folder.resolve(FILE))) {
      return file.tryLock(0, Long.MAX_VALUE, true) == null;
    }
  }
}
