package io.firn.tools.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.tools.sandbox.Broker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LinesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"a\nb\n", "a\nb", "a\r\nb\r\n", "\uFEFFa\nb\n", "\uFEFF\na\n\r\n\nb\n\n"})
  void howTheFileWasSavedDoesNotChangeItsRecords(String text) throws IOException {
    assertThat(read(text.getBytes(UTF_8))).containsExactly("a", "b");
  }

  @Test
  void bytesAreKeptWhetherOrNotTheyAreText() throws IOException {
    List<String> records = List.of(" é\0\r\t ", "x".repeat(200_000), "ÿ");
    assertThat(read(String.join("\n", records).getBytes(ISO_8859_1))).isEqualTo(records);
  }

  @Test
  void utf16IsRefusedByName() {
    assertThatThrownBy(() -> read("a\nb\n".getBytes(UTF_16))).hasMessageContaining("UTF-16");
  }

  @Test
  void linesThatEndInCrAloneAreNotTakenForOneRecord() {
    assertThatThrownBy(() -> read("a\rb\r".getBytes(UTF_8))).hasMessageContaining("CR alone");
  }

  @Test
  void aLineOverTheLimitIsRefusedWithItsNumber() {
    byte[] content = new byte[Broker.MAX_RECORD_BYTES + 2];
    content[0] = '\n';
    assertThatThrownBy(() -> read(content)).hasMessageContaining("line 2 is over 20 MiB");
  }

  private List<String> read(byte[] content) throws IOException {
    List<String> records = new ArrayList<>();
    try (InputLines lines = new InputLines(Files.write(folder.resolve("records"), content))) {
      for (byte[] line = lines.next(); line != null; line = lines.next()) {
        records.add(new String(line, ISO_8859_1));
      }
    }
    return records;
  }
}
