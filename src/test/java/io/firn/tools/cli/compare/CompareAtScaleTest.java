package io.firn.tools.cli.compare;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.tools.cli.Firn;
import io.firn.tools.cli.Outcome;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Two streams of 5,000,000 records, compared by a process with a 512 MB heap. Differences are
 * planted by the last three digits of a record's number, so each kind occurs 5,000 times.
 */
@Tag("scale")
class CompareAtScaleTest {
  private static final int RECORDS = 5_000_000;
  private static final String FOUND =
      "left=5000000 right=5000000 only_left=10000 only_right=5000 changed=10000 repeated_right=5000"
          + " {address.city:5000,price:5000} exit 1";

  /** Number 1 gets a key of its own, and number 2 becomes a second copy of number 0. */
  private static final String RIGHT_NUMBER =
      "CASE n % 1000 WHEN 1 THEN -n WHEN 2 THEN n - 2 ELSE n END";

  private static final String RIGHT_CITY = "CASE WHEN i % 1000 = 3 THEN 'Basel' ELSE 'Bern' END";
  private static final String RIGHT_PRICE = "CASE WHEN i % 1000 <> 4 THEN i * 0.5 END";

  @TempDir Path folder;

  @Test
  void parquetFiles() throws Exception {
    String stream =
        "SELECT 'ad-' || i adId, {'city': %s, 'zip': i} address, %s price, '%s' sent"
            + " FROM (SELECT %s i FROM range("
            + RECORDS
            + ") t(n))";
    String left =
        CompareFilesTest.write(
            folder.resolve("left.parquet"), stream.formatted("'Bern'", "i * 0.5", "then", "n"));
    String right =
        CompareFilesTest.write(
            folder.resolve("right.parquet"),
            stream.formatted(RIGHT_CITY, RIGHT_PRICE, "now", RIGHT_NUMBER));
    assertThat(compare(left, right).summary()).isEqualTo(FOUND);
  }

  @Test
  void tables() throws Exception {
    String stream =
        "CREATE TABLE %s AS SELECT {'adId': 'ad-' || i, 'address': {'city': %s, 'zip': i}, 'price': %s, 'sent': '%s'}::VARIANT"
            + " record_content FROM (SELECT %s i FROM (SELECT SEQ4() n FROM TABLE(GENERATOR(ROWCOUNT => "
            + RECORDS
            + "))))";
    try (Account account = Account.isolated()) {
      // Not through the driver, which would send a statement again if it took long.
      account.emulator().admin(stream.formatted("a", "'Bern'", "i * 0.5", "then", "n"));
      account.emulator().admin(stream.formatted("b", RIGHT_CITY, RIGHT_PRICE, "now", RIGHT_NUMBER));
      account.emulator().admin("GRANT SELECT ON ALL TABLES IN SCHEMA public TO ROLE firn_role");
      assertThat(
              compare(
                      "public.a",
                      "public.b",
                      "--config",
                      Outcome.config(account.settings(), folder))
                  .summary())
          .isEqualTo(FOUND);
    }
  }

  private Outcome compare(String... arguments) throws IOException, InterruptedException {
    List<String> command =
        new ArrayList<>(
            List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-cp",
                System.getProperty("java.class.path"),
                Firn.class.getName(),
                "compare",
                "--key=adId",
                "--ignore=sent",
                "--format=json"));
    command.addAll(List.of(arguments));
    Path out = folder.resolve("out");
    Path err = folder.resolve("err");
    Instant start = Instant.now();
    Process process =
        new ProcessBuilder(command)
            .redirectOutput(out.toFile())
            .redirectError(err.toFile())
            .start();
    try {
      assertThat(process.waitFor(30, TimeUnit.MINUTES)).isTrue();
    } finally {
      process.destroyForcibly();
    }
    System.out.println(
        "Compared "
            + arguments[0]
            + " in "
            + Duration.between(start, Instant.now()).toSeconds()
            + " s");
    return new Outcome(process.exitValue(), Files.readString(out), Files.readString(err));
  }
}
