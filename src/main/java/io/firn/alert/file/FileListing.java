package io.firn.alert.file;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * The YAML files in some files and folders, at one moment.
 *
 * @param files in the order of their names, each once, however many links lead to it
 */
record FileListing(Map<Path, FileStamp> files, List<String> problems) {
  private static final int MAX_ENTRIES = 50_000;
  private static final int MAX_DEPTH = 20;
  private static final long MAX_BYTES = 64 << 20;
  private static final Pattern YAML = Pattern.compile("(?is).*\\.ya?ml");

  /** Hidden names take in .git, editors' lock files, and the ..data of a Kubernetes volume. */
  private static final Pattern IGNORED = Pattern.compile("(?s)[.#~].*|lost\\+found");

  static FileListing of(List<String> paths) {
    Walk walk = new Walk();
    try {
      for (String path : paths) {
        walk.add(path(path), 0);
      }
      return new FileListing(walk.files, List.of());
    } catch (FileProblem e) {
      return new FileListing(Map.of(), List.of(e.getMessage()));
    }
  }

  static Path path(String text) {
    try {
      return Path.of(text);
    } catch (InvalidPathException e) {
      throw new FileProblem(text, "This is not a path.");
    }
  }

  private static final class Walk {
    private final Map<Path, FileStamp> files = new LinkedHashMap<>();
    private final Set<Path> visited = new HashSet<>();
    private int entries;
    private long bytes;

    /** A file that is named outright is read whatever its name. */
    void add(Path path, int depth) {
      boolean folder = Files.isDirectory(path);
      if (!folder && depth > 0 && !YAML.matcher(path.toString()).matches()) {
        return;
      }
      try {
        if (!visited.add(path.toRealPath())) {
          return;
        }
        if (folder) {
          children(path, depth).forEach(child -> add(child, depth + 1));
          return;
        }
      } catch (IOException e) {
        throw TextFiles.problem(path, e);
      }
      FileStamp stamp = FileStamp.of(path);
      files.put(path, stamp);
      // A file that is too large by itself gets a message of its own when it is read.
      bytes += Math.min(stamp.size(), YamlReader.MAX_SIZE);
      if (bytes > MAX_BYTES) {
        throw new FileProblem(path, "The rule files come to over " + (MAX_BYTES >> 20) + " MiB.");
      }
    }

    private List<Path> children(Path folder, int depth) throws IOException {
      if (depth >= MAX_DEPTH) {
        throw new FileProblem(folder, "Folders may be nested " + MAX_DEPTH + " deep.");
      }
      List<Path> children = new ArrayList<>();
      try (DirectoryStream<Path> stream = Files.newDirectoryStream(folder)) {
        for (Path child : stream) {
          if (++entries > MAX_ENTRIES) {
            throw new FileProblem(
                folder,
                "The folders hold over %d entries. Name only the folders that hold rules."
                    .formatted(MAX_ENTRIES));
          }
          if (!IGNORED.matcher(String.valueOf(child.getFileName())).matches()) {
            children.add(child);
          }
        }
      } catch (DirectoryIteratorException e) {
        throw e.getCause();
      }
      Collections.sort(children);
      return children;
    }
  }
}
