package io.firn.tools.cli.shared;

import static java.nio.charset.StandardCharsets.UTF_16;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.common.Failure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConnectorFileTest {
  @TempDir Path folder;

  @Test
  void aPostedFileAndABareConfigGiveTheSameSettings() throws IOException {
    var expected = Map.of("name", "orders", "tasks.max", "2", "jmx", "true");
    assertThat(read("{'name': 'orders', 'config': {'tasks.max': '2', 'jmx': 'true'}}").written())
        .isEqualTo(expected);
    assertThat(read("\uFEFF{'tasks.max': 2,\r\n'jmx': true}\r\n").written()).isEqualTo(expected);
  }

  @Test
  void readsWhatPowerShellSaves() throws IOException {
    Path file = Files.writeString(folder.resolve("a.json"), "{\"topics\": \"é\"}", UTF_16);
    assertThat(ConnectorFile.read(file).written()).containsEntry("topics", "é");
  }

  @Test
  void resolvesFilesFoldersAndTheEnvironment() throws IOException {
    Path secrets = Files.writeString(folder.resolve("secrets"), "key=a$1b\n");
    var file =
        read(
            "{'a': '<${file:%s:key}>', 'b': '${env:PATH}', 'c': '${dir:%s:secrets}'}"
                .formatted(secrets, folder));
    assertThat(file.resolved())
        .containsEntry("a", "<a$1b>")
        .containsEntry("b", System.getenv("PATH"))
        .containsEntry("c", "key=a$1b\n");
  }

  @Test
  void leavesAloneWhatIsNotChosenOrOnlyLooksLikeAReference() throws IOException {
    var file = read("{'key': '${file:/nowhere:k}', 'rule': 'has ${jndi:ldap} or ${group}'}");
    assertThat(file.resolved("rule"::equals)).isEqualTo(file.written());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          {'key': hunter2}                          | line 1, column
          {'key': 'hunter2',}                       | trailing comma
          {'key': 'hunter2', 'key': 'x'}            | given twice
          {'key': ['hunter2']}                      | key must be a string
          ['hunter2']                               | must hold
          ``                                        | must hold
          {'name': 'a', 'config': {'name': 'b'}}    | name inside
          {'key': '${env:FIRN_NOT_SET}'}            | key needs the environment variable FIRN_NOT_SET
          {'key': '${file:/nowhere/secrets:k}'}     | key needs 'k' from /nowhere/secrets
          {'key': '${file:k}'}                      | write ${file:PATH:KEY}
          {'key': '${vault:snowflake:k}'}           | config provider 'vault'
          """)
  void namesTheFaultAndQuotesNoValue(String json, String message) {
    assertThatThrownBy(() -> read(json).resolved())
        .isInstanceOf(Failure.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("hunter2")
        .hasNoCause();
  }

  private ConnectorFile read(String json) throws IOException {
    return ConnectorFile.read(
        Files.writeString(folder.resolve("orders.json"), json.replace('\'', '"')));
  }
}
