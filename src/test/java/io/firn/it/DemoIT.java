package io.firn.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.common.Version;
import io.firn.testing.Await;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoIT {
  @TempDir Path folder;

  @Test
  void showsRowsAlertsAndANewColumnAndLeavesNothingBehind() throws Exception {
    try (Command demo = Command.start(folder, "", "demo")) {
      Await.until("the sandbox", () -> demo.err().contains("POSTing") || !demo.process().isAlive());
      List<ProcessHandle> children = demo.process().descendants().toList();
      assertThat(demo.exits(0).out().replaceAll(" +", " "))
          .contains(
              "3 card-58 2499.95 paid\n",
              "large warning card-58 paid 2499.95",
              "declines critical 3 declines in a minute for card-42",
              "STATUS COUNTRY",
              "7 card-58 31.75 paid NO",
              "brute critical 5 failed logins in a minute from 192.0.2.7");
      assertThat(children).hasSizeGreaterThanOrEqualTo(3);
      Await.until(
          "its processes to end", () -> children.stream().noneMatch(ProcessHandle::isAlive));
      assertThat(folder).isDirectoryNotContaining("glob:**/firn-*");
    }
  }

  @Test
  void helpAndVersionGoToStandardOutput() throws Exception {
    assertThat(Command.start(folder, "", "--version").exits(0).out())
        .isEqualTo("firn " + Version.CURRENT + "\n");
    assertThat(Command.start(folder, "", "--help").exits(0).out())
        .contains("demo", "sandbox", "produce", "sql");
  }
}
