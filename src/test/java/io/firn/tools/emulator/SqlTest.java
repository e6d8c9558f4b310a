package io.firn.tools.emulator;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.firn.testing.Account;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;

/** Runs the scripts beside this class through the driver. */
class SqlTest {
  private static final Pattern STEP = Pattern.compile("(?m)^(\\w.*)(?:\\n([=!]) (.*))?");

  /** Under -Plive, this asks Snowflake itself whether the emulator's answers are right. */
  @TestFactory
  @Tag("behaviour")
  Stream<DynamicTest> answersAsSnowflakeDoes() throws IOException {
    return sections("answers.sql", Account::create);
  }

  @TestFactory
  Stream<DynamicTest> refuses() throws IOException {
    return sections("refusals.sql", Account::isolated);
  }

  @Test
  void theShippedSetUpGivesItsRoleWhatAConnectorNeeds() throws IOException {
    String script =
        Files.readString(Path.of("connector-configs/setup.sql"))
            .replaceAll("(?m)^--.*", "")
            .replace(
                "'PUBLIC_KEY'",
                "'"
                    + Base64.getEncoder().encodeToString(Account.KEYS.getPublic().getEncoded())
                    + "'");
    try (Account account = Account.isolated()) {
      Stream.of(script.strip().split(";")).forEach(account::execute);
      account.execute("USE ROLE firn");
      account.execute("CREATE TABLE kafka.raw.events AS SELECT 1 n");
      assertThat(account.count("kafka.raw.events")).isEqualTo(1);
      assertThatThrownBy(() -> account.execute("DROP SCHEMA kafka.raw"))
          .hasMessageContaining("Insufficient privileges");
    }
  }

  private static Stream<DynamicTest> sections(String script, Supplier<Account> accounts)
      throws IOException {
    try (var in = SqlTest.class.getResourceAsStream(script)) {
      return Stream.of(new String(in.readAllBytes(), UTF_8).replace("\r", "").split("\n# "))
          .skip(1)
          .map(section -> section.split("\n", 2))
          .map(section -> dynamicTest(section[0], () -> run(section[1], accounts)));
    }
  }

  private static void run(String steps, Supplier<Account> accounts) {
    SoftAssertions softly = new SoftAssertions();
    try (Account account = accounts.get()) {
      for (Matcher step = STEP.matcher(steps); step.find(); ) {
        String sql = step.group(1);
        if ("!".equals(step.group(2))) {
          softly
              .assertThatThrownBy(() -> account.execute(sql), sql)
              .cause()
              .hasMessageContaining(step.group(3));
        } else if ("=".equals(step.group(2))) {
          softly.assertThat(show(account.query(sql))).as(sql).isEqualTo(step.group(3));
        } else {
          account.execute(sql);
        }
      }
    }
    softly.assertAll();
  }

  private static String show(List<Map<String, Object>> rows) {
    return rows.stream()
        .map(
            row ->
                row.values().stream().map(v -> Objects.toString(v, "NULL")).collect(joining(", ")))
        .collect(joining(" / "));
  }
}
