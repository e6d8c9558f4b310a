package io.firn.tools.sandbox;

import io.firn.common.Failure;
import io.firn.common.Version;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * Finds what Maven built: in the checkout that the launcher names, or else in the working folder.
 */
public final class Build {
  private Build() {}

  public static Path home() {
    return Path.of(System.getProperty("firn.home", "")).toAbsolutePath();
  }

  /** The Confluent Hub archive. */
  public static Path archive() {
    return product("firn-snowflake-sink-" + Version.CURRENT + ".zip");
  }

  /** Kafka's broker and worker, with nothing of Firn's. */
  public static String kafkaClasspath() throws IOException {
    return Files.readString(product("kafka.classpath")).strip();
  }

  public static Path product(String name) {
    Path file = home().resolve("target").resolve(name);
    if (!Files.exists(file)) {
      throw Failure.fatal(file + " is missing. Build it with: mvn verify -DskipTests");
    }
    return file;
  }
}
