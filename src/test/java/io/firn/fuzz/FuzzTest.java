package io.firn.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class FuzzTest {
  private static final int SECONDS = Integer.getInteger("firn.fuzz.seconds", 600);
  private static final String PARSERS = System.getProperty("firn.fuzz.parsers", ".*");

  /** A seed that is refused would leave the fuzzer at the parser's first check. */
  @ParameterizedTest
  @EnumSource(Parser.class)
  void acceptsItsSeeds(Parser parser) {
    assertThat(parser.seeds()).isNotEmpty().allMatch(parser::check);
  }

  /** Jazzer has found each of these. */
  @Test
  void survivesNumbersThatAreTooLong() {
    assertThat(Parser.COLUMN_TYPES.check("VARCHAR(66666666666)".getBytes(UTF_8))).isFalse();
    assertThat(Parser.EMULATORS_SQL.check("SELECT 1e10000002222222".getBytes(UTF_8))).isFalse();
  }

  @Tag("fuzz")
  @ParameterizedTest
  @EnumSource(Parser.class)
  void survivesJazzer(Parser parser) throws Exception {
    assumeTrue(parser.name().matches(PARSERS));
    Path folder = Path.of("target", "fuzz", parser.name()).toAbsolutePath();
    Path corpus = Files.createDirectories(folder.resolve("corpus"));
    List<byte[]> seeds = parser.seeds();
    for (int i = 0; i < seeds.size(); i++) {
      Files.write(corpus.resolve("seed-" + i), seeds.get(i));
    }
    Path log = folder.resolve("jazzer.log");
    Process jazzer =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:+UseSerialGC",
                "-Dorg.slf4j.simpleLogger.defaultLogLevel=off",
                "-D" + FuzzTarget.PROPERTY + "=" + parser,
                "-cp",
                System.getProperty("java.class.path"),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + FuzzTarget.class.getName(),
                "--instrumentation_includes=io.firn.**",
                "--custom_hook_includes=io.firn.**",
                // A topic map's regular expression is the operator's own.
                "--disabled_hooks=com.code_intelligence.jazzer.sanitizers.RegexInjection",
                "-max_total_time=" + SECONDS,
                "-timeout=60",
                corpus.toString())
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    try {
      assertThat(jazzer.waitFor()).as("Jazzer's status; see %s", log).isZero();
    } finally {
      jazzer.destroyForcibly();
    }
    assertThat(new String(Files.readAllBytes(log), UTF_8)).containsPattern("Done \\d+ runs");
  }
}
