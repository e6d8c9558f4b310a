package io.firn.tools.sandbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.classgraph.ClassGraph;
import io.github.classgraph.ClassInfo;
import io.github.classgraph.ClassInfoList;
import io.github.classgraph.ScanResult;
import java.io.IOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.kafka.connect.runtime.isolation.PluginType;

/**
 * Writes service manifests for a plugin that may lack them. Without manifests the worker would have
 * to scan every class of Kafka and Firn, which makes its start many times slower.
 */
final class Manifests {
  private Manifests() {}

  /**
   * Writes the manifests into a jar beside the plugin. The plugin is a jar, or a folder of jars or
   * classes.
   */
  static void write(Path plugin, Path jar) throws IOException {
    List<Path> files;
    try (Stream<Path> all = Files.walk(plugin, FileVisitOption.FOLLOW_LINKS)) {
      files = all.filter(Files::isRegularFile).toList();
    }
    List<Path> jars = files.stream().filter(file -> file.toString().endsWith(".jar")).toList();
    Map<String, byte[]> entries = new TreeMap<>();
    if (jars.isEmpty()) {
      // A worker ignores loose classes once there is a jar beside them.
      for (Path file : files) {
        entries.put(plugin.relativize(file).toString(), Files.readAllBytes(file));
      }
    }
    try (ScanResult classes = scan(jars.isEmpty() ? List.of(plugin) : jars)) {
      for (PluginType type : PluginType.values()) {
        Class<?> base = type.superClass();
        ClassInfoList found =
            base.isInterface() ? classes.getClassesImplementing(base) : classes.getSubclasses(base);
        String names = String.join("\n", found.filter(Manifests::isPlugin).getNames());
        entries.put("META-INF/services/" + base.getName(), names.getBytes(UTF_8));
      }
    }
    try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(jar))) {
      for (Map.Entry<String, byte[]> entry : entries.entrySet()) {
        zip.putNextEntry(new ZipEntry(entry.getKey()));
        zip.write(entry.getValue());
      }
    }
  }

  /** Connect's own jars are scanned as well, since a plugin may extend one of its classes. */
  private static ScanResult scan(List<Path> plugin) throws IOException {
    List<Path> path = new ArrayList<>(plugin);
    Stream.of(Build.kafkaClasspath().split(":", -1))
        .filter(jar -> jar.matches(".*/connect-(api|json|transforms)-[^/]*"))
        .forEach(jar -> path.add(Path.of(jar)));
    return new ClassGraph()
        .overrideClasspath(path)
        .enableClassInfo()
        .ignoreClassVisibility()
        .scan();
  }

  private static boolean isPlugin(ClassInfo type) {
    return type.isStandardClass() && type.isPublic() && !type.isAbstract();
  }
}
