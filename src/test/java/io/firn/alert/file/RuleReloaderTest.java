package io.firn.alert.file;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.rule.Rule;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RuleReloaderTest {
  private static final String RULES = "name: a\nwhen: value in lists.l\n---\nname: b\nwhen: false";

  @TempDir private Path folder;
  private RuleReloader reloader;
  private List<Rule> first;
  private long now;

  @BeforeEach
  void start() throws IOException {
    write("r.yaml", RULES);
    write("l.yaml", "{list: l, file: l.txt}");
    write("l.txt", "x\ny");
    reloader = new RuleReloader(Map.of("files", folder.toString()));
    assertThat(reloader.start().problems()).isEmpty();
    reloader.addCheck(rules -> List.of());
    first = reloader.rules();
  }

  @Test
  void rulesComeAndGo() throws IOException {
    pass(30);
    assertThat(reloader.rules()).isSameAs(first);
    write("c.yaml", "when: true");
    pass(5);
    assertThat(names()).containsExactly("c", "a", "b");
    assertThat(reloader.rules().get(2)).as("an unchanged rule").isSameAs(first.get(1));
    write("c.yaml", "when: value == 'z'");
    pass(5);
    assertThat(List.of(matches("y"), matches("z"))).containsExactly(false, true);
    Files.delete(folder.resolve("r.yaml"));
    pass(13);
    assertThat(names()).containsExactly("c");
  }

  @Test
  void aChangedListKeepsItsRulesState() throws IOException {
    write("l.txt", "x\nz");
    pass(5);
    assertThat(List.of(matches("y"), matches("z"))).containsExactly(false, true);
    assertThat(reloader.rules().get(0).version().definition())
        .isEqualTo(first.get(0).version().definition());
  }

  @Test
  void aFileThatIsUnfinishedOrGoneForTenSecondsDropsNothing() throws IOException {
    for (String name : List.of("r.yaml", "l.txt")) {
      String whole = Files.readString(folder.resolve(name));
      for (int length = -1;
          length < whole.indexOf(name.equals("l.txt") ? "y" : "false");
          length++) {
        write(name, whole.substring(0, Math.max(0, length)));
        if (length < 0) {
          Files.delete(folder.resolve(name));
        }
        pass(10);
        assertThat(names()).containsExactly("a", "b");
        assertThat(matches("y")).isTrue();
        write(name, whole);
        pass(10);
        assertThat(reloader.refusal()).isNull();
      }
    }
  }

  @Test
  void aBadEditLeavesTheLastGoodRulesAndRefusesAStart() throws IOException {
    write("r.yaml", RULES + " = 1");
    write("c.yaml", "when: true");
    pass(13);
    assertThat(reloader.refusal()).contains("r.yaml, line 5, when");
    assertThat(reloader.start().problems()).hasSize(1);
    assertThat(reloader.rules()).isSameAs(first);
    write("r.yaml", RULES);
    pass(5);
    assertThat(reloader.refusal()).isNull();
    assertThat(names()).containsExactly("c", "a", "b");
  }

  @Test
  void aConnectorsObjectionHoldsUntilItEnds() throws IOException {
    boolean[] taken = {true};
    reloader.addCheck(
        rules -> taken[0] ? List.of(rules.problem("c", "name", "Taken.")) : List.of());
    write("c.yaml", "when: true");
    pass(30);
    assertThat(reloader.refusal()).contains("c.yaml, line 1, name: Taken.");
    taken[0] = false;
    pass(1);
    assertThat(names()).contains("c");
  }

  @Test
  void aListThatNeverRestsDoesNotHoldBackOtherChanges() throws IOException {
    write("r.yaml", "name: a\nwhen: true");
    for (int second = 0; second < 25; second++) {
      write("l.txt", "x\n" + second);
      pass(1);
    }
    assertThat(names()).containsExactly("a");
  }

  @Test
  void usersOfTheSameSettingsShareTheRulesUntilTheLastCloses() {
    Map<String, String> settings = Map.of("files", folder.toString());
    List<Rule> shared;
    try (RuleSource transform = new RuleSource(settings);
        RuleSource task = new RuleSource(Map.of("files", folder.toString(), "type", "x"))) {
      shared = transform.rules();
      new RuleSource(settings).close();
      assertThat(task.rules()).isSameAs(shared);
    }
    try (RuleSource later = new RuleSource(settings)) {
      assertThat(later.rules()).hasSize(2).isNotSameAs(shared);
    }
  }

  private void write(String name, String text) throws IOException {
    Files.setLastModifiedTime(
        Files.writeString(folder.resolve(name), text), FileTime.fromMillis(++now));
  }

  private void pass(int seconds) {
    for (int i = 0; i < seconds; i++) {
      now += 1000;
      reloader.poll(now);
    }
  }

  private List<String> names() {
    return reloader.rules().stream().map(Rule::name).toList();
  }

  private boolean matches(String value) {
    return reloader.rules().get(0).match(new SinkRecord("t", 0, null, null, null, value, 0))
        != null;
  }
}
