package io.firn.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The launcher's own decisions. Scripts that record their calls stand in for Maven and Java. */
class LauncherTest {
  @TempDir Path temporary;
  private Path tools;
  private Path home;
  private Path launcher;

  private record Run(int status, List<String> out, String err) {}

  @BeforeEach
  void checkOut() throws IOException {
    tools = Files.createDirectories(temporary.toRealPath().resolve("jdk 17/bin"));
    home = tools.resolve("../../my [firn] clone").normalize();
    for (String file :
        List.of("pom.xml", "assembly/a", "connector-configs/a", "src/main/A", "a.jar")) {
      Files.createDirectories(home.resolve(file).getParent());
      Files.createFile(home.resolve(file));
    }
    launcher =
        Files.copy(Path.of("firn"), home.resolve("firn"), StandardCopyOption.COPY_ATTRIBUTES);
    tool("java", "printf '%s\\n' \"$@\"; pwd -P");
    tool(
        "mvn",
        """
        echo build | tee -a builds
        [ ! -e broken ] || exit 1
        touch a.jar target/firn.jar target/firn-snowflake-sink-1.zip
        for list in kafka runtime provided; do printf %s "$PWD/a.jar" > target/$list.classpath; done
        """);
  }

  @Test
  void buildsOnceOnStandardErrorAndPassesArgumentsAsTheyAre() throws Exception {
    Run first = run("sql", "select * from \"a b\"", "");
    assertThat(first.err()).contains("build");
    assertThat(first.out())
        .doesNotContain("build")
        .contains("-Dfirn.home=" + home)
        .endsWith("io.firn.tools.cli.Firn", "sql", "select * from \"a b\"", "", tools.toString());
    assertThat(run("--version").err()).isEmpty();
    assertThat(builds()).isEqualTo(1);
  }

  @Test
  void findsItsCheckoutThroughLinks() throws Exception {
    Files.createSymbolicLink(tools.resolve("relative"), tools.relativize(launcher));
    launcher = Files.createSymbolicLink(temporary.resolve("absolute"), tools.resolve("relative"));
    assertThat(run().out()).contains("-Dfirn.home=" + home);
  }

  @Test
  void rebuildsWhenASourceChangesOrGoesOrALibraryIsMissing() throws Exception {
    run();
    age();
    Files.writeString(home.resolve("src/main/A"), "changed");
    run();
    age();
    Files.delete(home.resolve("src/main/A"));
    run();
    Files.delete(home.resolve("a.jar"));
    run();
    assertThat(builds()).isEqualTo(4);
  }

  @Test
  void neverRunsAnOldBuildAfterANewOneFailed() throws Exception {
    run();
    age();
    Files.writeString(home.resolve("pom.xml"), "changed");
    Files.createFile(home.resolve("broken"));
    for (Run failed : List.of(run(), run())) {
      assertThat(failed.status()).isEqualTo(2);
      assertThat(failed.out()).isEmpty();
      assertThat(failed.err()).contains("the build failed");
    }
  }

  @Test
  void commandsStartedTogetherShareOneBuild() throws Exception {
    List<Process> processes = List.of(start(), start(), start());
    for (Process process : processes) {
      assertThat(process.waitFor()).isZero();
    }
    assertThat(builds()).isEqualTo(1);
  }

  @Test
  void aKilledBuildHoldsUpNobody() throws Exception {
    Process gone = new ProcessBuilder("true").start().onExit().get();
    Path target = Files.createDirectories(home.resolve("target"));
    Files.createSymbolicLink(target.resolve("build.lock"), Path.of(Long.toString(gone.pid())));
    assertThat(run().status()).isZero();
  }

  /** Makes all that exists older than what is written next, however coarse the clock. */
  private void age() throws IOException {
    FileTime past = FileTime.from(Instant.now().minusSeconds(60));
    try (Stream<Path> files = Files.walk(home)) {
      for (Path file : files.toList()) {
        Files.setLastModifiedTime(file, past);
      }
    }
  }

  private int builds() throws IOException {
    return Files.readAllLines(home.resolve("builds")).size();
  }

  private void tool(String name, String script) throws IOException {
    Path file = Files.writeString(tools.resolve(name), "#!/bin/sh\n" + script);
    assertThat(file.toFile().setExecutable(true)).isTrue();
  }

  private Process start(String... arguments) throws IOException {
    List<String> command = new ArrayList<>(List.of(launcher.toString()));
    command.addAll(List.of(arguments));
    ProcessBuilder builder = new ProcessBuilder(command).directory(tools.toFile());
    builder.environment().put("JAVA_HOME", tools.getParent().toString());
    builder.environment().put("PATH", tools + ":" + System.getenv("PATH"));
    return builder.start();
  }

  private Run run(String... arguments) throws Exception {
    Process process = start(arguments);
    String out = new String(process.getInputStream().readAllBytes(), UTF_8);
    String err = new String(process.getErrorStream().readAllBytes(), UTF_8);
    return new Run(process.waitFor(), out.lines().toList(), err);
  }
}
