package io.firn.alert.file;

import com.google.common.io.ByteStreams;
import com.google.common.io.CharStreams;
import java.io.IOException;
import java.io.Reader;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads text from a path that a config names, and which may therefore be anything. */
final class TextFiles {
  private static final String SAVE_AS = "It is not UTF-8 text. Save it as UTF-8.";

  private TextFiles() {}

  /** Takes UTF-8, or UTF-16 with a byte order mark. Throws FileProblem. */
  static String read(Path file, long maxBytes) {
    try {
      BasicFileAttributes found = Files.readAttributes(file, BasicFileAttributes.class);
      // Opening a named pipe would block, and a device may never end.
      if (!found.isRegularFile()) {
        throw new FileProblem(file, "It is not a regular file.");
      }
      if (found.size() > maxBytes) {
        throw new FileProblem(file, "It is larger than " + (maxBytes >> 20) + " MiB.");
      }
      try (Reader reader =
          new UnicodeReader(ByteStreams.limit(Files.newInputStream(file), found.size()))) {
        String text = CharStreams.toString(reader);
        if (text.indexOf('\0') >= 0) {
          throw new FileProblem(file, "It has a NUL character, as UTF-16 does. Save it as UTF-8.");
        }
        return text;
      }
    } catch (IOException e) {
      throw problem(file, e);
    }
  }

  static FileProblem problem(Path file, IOException e) {
    if (e instanceof CharacterCodingException) {
      return new FileProblem(file, SAVE_AS);
    } else if (e instanceof NoSuchFileException) {
      return new FileProblem(file, "There is no such file or folder.");
    } else if (e instanceof AccessDeniedException) {
      return new FileProblem(file, "This process has no permission to read it.");
    }
    return new FileProblem(file, "It cannot be read: " + e.getMessage());
  }
}
