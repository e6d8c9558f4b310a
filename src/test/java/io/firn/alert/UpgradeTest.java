package io.firn.alert;

import static io.firn.alert.RuleRun.NOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.alert.journal.Ids;
import io.firn.alert.journal.RuleMatch;
import io.firn.alert.rule.Match;
import io.firn.alert.rule.Rule;
import io.firn.common.SettingsReader;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

/** The ids and marks here are those that release 0.1.0 wrote for these rules. */
class UpgradeTest {
  private final List<Rule> rules =
      SettingsReader.read(
              RuleRun.settings(
                  """
                  r.when=value == 'bad'
                  r.window=60s
                  r.having=window.count >= 3
                  each.when=offset == 2
                  """),
              AlertSettings::new)
          .rules();
  private final Rule windowed = rules.get(0);
  private final Rule plain = rules.get(1);

  private static Upgrade upgrade(long doneBelow, String... marks) {
    return new Upgrade("c", 0, List.of("chat", "siem"), doneBelow, List.of(marks), 2000);
  }

  private static RuleMatch apply(Upgrade upgrade, Rule rule, long offset) {
    SinkRecord record = RuleRun.record(offset, "ann", "bad", NOON + 2);
    List<RuleMatch> matches = new Match(rule, 1, null).capture(record, Assertions::fail);
    return upgrade.apply(rule, record, matches).stream().findFirst().orElse(null);
  }

  @Test
  void alertsThatMayBeRowsAlreadyGetTheIdsOfThoseRows() {
    assertThat(List.of(windowed, plain))
        .extracting(rule -> apply(upgrade(0), rule, 2).upgrade().alertId())
        .containsExactlyInAnyOrder(
            "b6168450e6384ca21723d4a4bc63ddd9", "0c86be45a7ac41d92a14d5511722d196");
    assertThat(apply(upgrade(0), plain, 2000).upgrade()).isNull();
  }

  @Test
  void windowsAreRebuiltBelowTheMarkWithNoRowOrNotification() {
    // The table is complete below 1000, and r's windows need 994 on and are whole from 997.
    Upgrade upgrade = upgrade(0, "r1000:x.later:wc3622f64.1.2.3.4.-z.5.more");
    assertThat(upgrade.firstNeeded(windowed.version())).isEqualTo(994);
    assertThat(upgrade.firstNeeded(plain.version())).isEqualTo(1000);
    assertThat(apply(upgrade, windowed, 993)).isNull();
    assertThat(apply(upgrade, plain, 999)).isNull();
    assertThat(apply(upgrade, windowed, 996).upgrade().judged()).isFalse();
    assertThat(apply(upgrade, windowed, 997).upgrade())
        .extracting("judged", "row", "notified")
        .containsExactly(true, false, List.of("chat", "siem"));
    assertThat(apply(upgrade, windowed, 1000).upgrade())
        .extracting("judged", "row", "notified")
        .containsExactly(true, true, List.of());
  }

  @Test
  void eachDestinationIsSentWhatTheMostAdvancedMarkSaysItLacks() {
    // The bookmark has notified below 1010, but siem of the plain rule only below 970.
    Upgrade upgrade = upgrade(900, "r950", "r1000:n.a:d" + Ids.tag("siem", "each") + ".14");
    assertThat(upgrade.firstNeeded(plain.version())).isEqualTo(970);
    assertThat(apply(upgrade, plain, 970).upgrade())
        .extracting("row", "notified")
        .containsExactly(false, List.of("chat"));
    assertThat(apply(upgrade, plain, 1009).upgrade())
        .extracting("row", "notified")
        .containsExactly(true, List.of("chat"));
    assertThat(apply(upgrade, plain, 1010).upgrade().notified()).isEmpty();
  }

  @Test
  void aMarkThatFirnDidNotWriteIsRefused() {
    assertThatThrownBy(() -> upgrade(0, "someone:else")).hasMessageContaining("someone:else");
  }
}
