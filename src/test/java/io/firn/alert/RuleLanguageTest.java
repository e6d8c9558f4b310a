package io.firn.alert;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.common.SettingsReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rule files through the transform, the journal's format and the detector. */
class RuleLanguageTest {
  @TempDir private Path folder;

  @Test
  void listsAndLetsWorkBesideTheWindowThoughTheDetectorHasNoLists() throws IOException {
    RuleRun run =
        new RuleRun(
            files(
                """
                list: admins
                values: [root]
                ---
                let:
                  user: value.text.capture(r'for (\\w+)')
                  admin: user in lists.admins
                  limit: "admin || value.as.exists(u, u in lists.admins) ? 2 : 3"
                when: has(user)
                group.by: user
                window: 1m
                having: window.count >= limit
                message: "{{ user }} {{ admin }} {{ admin ? window.count : -window.count }}"
                """));
    for (String user : List.of("ann", "root", "ann", "root", "ann")) {
      run.produce(null, Map.of("text", "Failed for " + user), RuleRun.NOON);
    }
    for (int i = 0; i < 2; i++) {
      run.produce(null, Map.of("text", "for bob", "as", List.of("x", "root")), RuleRun.NOON);
    }
    assertThat(run.messages())
        .containsExactly("3: root true 2", "4: ann false -3", "6: bob false -2");
  }

  @Test
  void anExceptionDropsAMatchUnlessItFailsOrLacksItsField() throws IOException {
    RuleRun run =
        new RuleRun(
            files(
                """
                when: true
                except:
                  office: value.ip.inRange('10.0.0.0/8')
                  small: value.amount < 5
                """));
    run.produce(null, Map.of("ip", "10.0.0.1", "amount", 9), null);
    run.produce(null, Map.of("amount", 1), null);
    run.produce(null, Map.of(), null);
    run.produce(null, Map.of("amount", "one"), null);
    assertThat(run.finish()).isOne();
    assertThat(run.raised()).map(alert -> alert.offset()).containsExactly(2L, 3L);
  }

  @Test
  void aTimeMayBeDividedDownToMilliseconds() {
    RuleRun run = new RuleRun("r.when=true\nr.time=value / 1000000");
    run.produce(null, RuleRun.NOON * 1_000_000 + 500_000, null);
    assertThat(run.finish()).isZero();
    assertThat(run.raised().get(0).eventTime().toEpochMilli()).isEqualTo(RuleRun.NOON);
  }

  @Test
  void theChecksAcrossRulesApplyToFiles() throws IOException {
    String other =
        """
        transforms=first,alerts
        transforms.first.type=RaiseAlerts
        transforms.first.yaml={name: r, when: true}
        """;
    assertThat(problems(other + files("when: true\nnotify: [nobody]")))
        .hasSize(1)
        .extractingByKey("transforms.alerts.files")
        .asString()
        .contains("line 1, name: Another transform", "line 2, notify: Name destinations");
    assertThat(problems("r.when=true\n" + files("when: true")).values())
        .singleElement()
        .asString()
        .contains("The setting rules lists r too");
  }

  @Test
  void anEmptyFolderStillHasAlertingAndMayHaveAnUnusedDestination() {
    var settings =
        RuleRun.settings("@d.type=webhook\n@d.url=https://h/\ntransforms.alerts.files=" + folder);
    assertThat(SettingsReader.read(settings, AlertSettings::new).hasRules()).isTrue();
  }

  private String files(String text) throws IOException {
    return "transforms.alerts.files=" + Files.writeString(folder.resolve("r.yaml"), text);
  }

  private static Map<String, String> problems(String lines) {
    SettingsReader reader = new SettingsReader(RuleRun.settings(lines));
    var unused = new AlertSettings(reader);
    return reader.problems();
  }
}
