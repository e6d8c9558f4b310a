package io.firn.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;

/**
 * Confluent's AvroConverter, out of the official connector's jar, which has but does not list it.
 */
public final class AvroPlugin {
  private AvroPlugin() {}

  /** A worker that has the converter, from a plugin made in this empty folder. */
  public static ConnectWorker.Builder worker(Cluster cluster, Path folder) throws IOException {
    Files.copy(OfficialTask.JAR, folder.resolve("converter.jar"));
    try (var jar = new JarOutputStream(Files.newOutputStream(folder.resolve("manifest.jar")))) {
      jar.putNextEntry(
          new JarEntry("META-INF/services/org.apache.kafka.connect.storage.Converter"));
      jar.write("io.confluent.connect.avro.AvroConverter".getBytes(UTF_8));
    }
    return cluster.newWorker().plugin(folder).set("plugin.discovery", "service_load");
  }
}
