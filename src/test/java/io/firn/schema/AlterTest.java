package io.firn.schema;

import static io.firn.schema.Pipeline.expected;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.firn.testing.Account;
import io.firn.tools.emulator.Emulator;
import io.firn.tools.sandbox.EmulatedAccount;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What needs the emulator's statement log or its administrator. The SQL is the same on both
 * services.
 */
class AlterTest {
  @TempDir static Path folder;
  private static Emulator emulator;

  @BeforeAll
  static void start() throws IOException {
    emulator = Emulator.start(folder, 0, Account.KEYS.getPublic());
  }

  @AfterAll
  static void stop() {
    emulator.close();
  }

  @Test
  void theColumnsThatABatchNeedsAreAddedByOneStatement() throws IOException {
    try (Pipeline pipeline = pipeline()) {
      for (int i = 0; i < 50; i++) {
        pipeline.json("wide", "{'f" + i + "':1}");
      }

      pipeline.load();

      assertThat(pipeline.types("wide")).hasSize(51);
      assertThat(Files.readAllLines(folder.resolve("statements.log")))
          .filteredOn(line -> line.matches(".*ALTER TABLE .*\"WIDE\".*"))
          .hasSize(1);
    }
  }

  @Test
  void aMissingPrivilegeIsNamedWithTheGrantThatCuresIt() throws Exception {
    try (Pipeline pipeline = pipeline()) {
      String table = "FIRN_DB." + pipeline.config.get("snowflake.schema.name") + ".THEIRS";
      emulator.admin(
          "CREATE TABLE " + table + " (record_metadata VARIANT) ENABLE_SCHEMA_EVOLUTION = TRUE");
      emulator.admin("GRANT SELECT, INSERT ON TABLE " + table + " TO ROLE FIRN_ROLE");
      pipeline.json("theirs", "{'a':1}");

      Throwable refusal = catchThrowable(pipeline::load);
      Matcher grant =
          Pattern.compile("GRANT .*? TO ROLE \"?FIRN_ROLE\"?( COPY CURRENT GRANTS)?")
              .matcher(refusal.getMessage());
      assertThat(grant.find()).as(refusal.getMessage()).isTrue();
      emulator.admin(grant.group());
      pipeline.load();

      assertThat(pipeline.data("theirs")).isEqualTo(expected("[{'A':1}]"));
    }
  }

  private static Pipeline pipeline() {
    return new Pipeline(
        Account.at(EmulatedAccount.of(emulator.port(), Account.KEYS).settings()), "classic");
  }
}
