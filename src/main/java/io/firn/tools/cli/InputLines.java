package io.firn.tools.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.firn.common.Failure;
import io.firn.tools.sandbox.Broker;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HexFormat;
import org.jspecify.annotations.Nullable;

/**
 * Reads a file with one record on each line, as bytes. Line endings, a byte order mark and empty
 * lines are left out.
 */
final class InputLines implements Closeable {
  private final String name;
  private final InputStream in;
  private final byte[] buffer = new byte[1 << 16];
  private int start;
  private int end;
  private long number;

  /** Opens the file, or standard input for {@code -}. */
  InputLines(Path file) throws IOException {
    boolean standard = file.toString().equals("-");
    if (!standard && Files.isDirectory(file)) {
      throw Failure.fatal(file + " is a folder. Name a file with one record per line.");
    }
    name = standard ? "standard input" : file.toString();
    in = standard ? System.in : Files.newInputStream(file);
  }

  /** The file and line of the last record, for use in a message. */
  String place() {
    return name + ", line " + number;
  }

  /** The next record, or null after the last. */
  byte @Nullable [] next() throws IOException {
    while (fill()) {
      number++;
      byte[] line = line();
      int from = number == 1 ? markLength(line) : 0;
      int to = line.length > from && line[line.length - 1] == '\r' ? line.length - 1 : line.length;
      if (to > from) {
        return Arrays.copyOfRange(line, from, to);
      }
    }
    return null;
  }

  private byte[] line() throws IOException {
    ByteArrayOutputStream line = new ByteArrayOutputStream();
    boolean ended = false;
    while (!ended && fill()) {
      int stop = start;
      while (stop < end && buffer[stop] != '\n') {
        stop++;
      }
      line.write(buffer, start, stop - start);
      ended = stop < end;
      start = stop + 1;
      if (line.size() > Broker.MAX_RECORD_BYTES) {
        throw Failure.fatal(
            "%s is over %s MiB. Put each record on a line of its own."
                .formatted(place(), Broker.MAX_RECORD_BYTES >> 20));
      }
    }
    if (number == 1 && !ended && line.toString(ISO_8859_1).strip().contains("\r")) {
      throw Failure.fatal(name + " ends its lines with CR alone. Save it with LF or CRLF.");
    }
    return line.toByteArray();
  }

  private boolean fill() throws IOException {
    if (start >= end) {
      start = 0;
      end = in.read(buffer);
    }
    return end > 0;
  }

  private int markLength(byte[] line) {
    String first = HexFormat.of().formatHex(line, 0, Math.min(3, line.length));
    if (first.startsWith("fffe") || first.startsWith("feff")) {
      throw Failure.fatal(name + " is in UTF-16. Save it as UTF-8.");
    }
    return first.equals("efbbbf") ? 3 : 0;
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
