package io.firn.benchmark;

import static java.nio.file.StandardOpenOption.APPEND;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A Markdown file of tables, written as they are measured and printed at the end. */
final class Report implements AutoCloseable {
  private final Path file;

  Report(String name) throws IOException {
    file = Files.writeString(Path.of("target", name), "");
  }

  void table(String caption, String... titles) throws IOException {
    line("\n" + caption + "\n");
    row(titles);
    line("|---".repeat(titles.length) + "|");
  }

  void row(String... cells) throws IOException {
    line("| " + String.join(" | ", cells) + " |");
  }

  private void line(String line) throws IOException {
    Files.writeString(file, line + "\n", APPEND);
  }

  @Override
  public void close() throws IOException {
    System.out.println(Files.readString(file));
  }
}
