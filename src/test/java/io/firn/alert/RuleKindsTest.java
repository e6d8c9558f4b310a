package io.firn.alert;

import static io.firn.alert.RuleRun.NOON;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.journal.Alert;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Sequences, absence, first sightings and the window before, by example. */
class RuleKindsTest {
  private static final String BREAK_IN =
      """
      r.window=60s
      r.quiet=0
      r.steps.1.when=value == 'failure'
      r.steps.1.times=2
      r.steps.2.when=value == 'success'
      """;
  private static final String UNSHIPPED =
      """
      r.window=60s
      r.steps.1.when=value == 'order'
      r.steps.2.when=value == 'paid'
      r.steps.3.when=value == 'shipped'
      r.steps.3.absent=true
      """;
  private static final String SILENT = "r.when=value == 'up'\nr.absent=60s\n";
  private static final String NEW_VALUE = "r.when=true\nr.first.seen=value\nr.window=60s\n";

  /** Each event is a key, a value and a second. Returns the offsets of the alerts. */
  private static List<Long> alerts(String rule, String events) {
    RuleRun run = new RuleRun(rule);
    for (String event : events.split(", ", -1)) {
      String[] parts = event.split(" ", -1);
      run.produce(parts[0], parts[1], NOON + 1000 * Long.parseLong(parts[2]));
    }
    assertThat(run.finish()).isZero();
    return run.raised().stream().map(Alert::offset).sorted().toList();
  }

  @Test
  void aSequenceNeedsItsStepsInOrderAndUsesNothingUp() {
    assertThat(alerts(BREAK_IN, "a failure 0, a failure 1, a success 2, a success 3"))
        .containsExactly(2L, 3L);
    assertThat(alerts(BREAK_IN, "a failure 0, a success 1, a failure 2, b success 3")).isEmpty();
    assertThat(alerts(BREAK_IN, "a failure 0, a failure 1, a success 60")).isEmpty();
    assertThat(alerts(BREAK_IN, "a success 59, a failure 1, a failure 0")).containsExactly(0L);
  }

  @Test
  void oneRecordStandsForOneStepOnly() {
    String rule = "r.window=1m\nr.steps.1.when=true\nr.steps.2.when=value == 'x'";
    assertThat(alerts(rule, "a x 0")).isEmpty();
    assertThat(alerts(rule, "a x 0, a x 0")).containsExactly(1L);
  }

  @Test
  void stepsJoinOnEqualValuesOfTheirOwnGroupBy() {
    String rule =
        """
        r.window=1m
        r.steps.1.when=true
        r.steps.1.group.by=value
        r.steps.2.when=true
        """;
    assertThat(alerts(rule, "root made 0, other x 1, made y 2, y z 3")).containsExactly(2L, 3L);
  }

  @Test
  void anAbsentLastStepQualifiesAWindowAfterTheFirst() {
    assertThat(alerts(UNSHIPPED, "a order 0, a paid 30, b other 59")).isEmpty();
    assertThat(alerts(UNSHIPPED, "a order 0, a paid 30, b other 60")).containsExactly(1L);
    assertThat(alerts(UNSHIPPED, "a order 0, a paid 30, a shipped 59, b other 999")).isEmpty();
    assertThat(alerts(UNSHIPPED, "a order 0, a paid 30, a shipped 60")).containsExactly(1L);
    assertThat(alerts(UNSHIPPED, "a order 0, a shipped 9, a paid 30, b other 999"))
        .containsExactly(2L);
  }

  @Test
  void absenceFiresOncePerSilenceWithTheLastMatch() {
    assertThat(alerts(SILENT, "a up 0, a up 59, b other 118")).isEmpty();
    assertThat(alerts(SILENT, "a up 0, a up 59, b other 119, b other 999, a up 1000, a up 1060"))
        .containsExactly(1L, 4L);
  }

  @Test
  void aLateMatchThatOutlivesTheLastOneStartsNoSecondSilence() {
    // The match at 5 arrives at 50. So at 380 it is still remembered, and the one at 10 is not.
    String events = "a up 10, b other 50, a up 5" + ", b other 200".repeat(1000);
    assertThat(alerts(SILENT, events + ", b other 380, a up 381")).containsExactly(0L);
  }

  @Test
  void oneTimeFromTheFutureDoesNotMakeEachLaterMatchASilence() {
    assertThat(alerts(SILENT, "a up 0, a up 9999, a up 10, a up 20, a up 30"))
        .containsExactly(0L, 4L);
  }

  @Test
  void aValueIsNewIfItsGroupHasNotHadItWithinTheWindow() {
    assertThat(alerts(NEW_VALUE, "a DE 0, b DE 1, a DE 59, a NZ 60, a DE 118, a DE 178"))
        .containsExactly(0L, 1L, 3L, 5L);
    assertThat(alerts(NEW_VALUE, "a DE 2, a DE 1")).containsExactly(1L);
  }

  @Test
  void aGroupLearnsOnceHoweverLongItIsDormant() {
    assertThat(alerts(NEW_VALUE + "r.learn=10s", "a DE 0, a FR 9, a NZ 10, b DE 5000, a US 9000"))
        .containsExactly(2L, 4L);
  }

  @Test
  void manyRepeatsChangeNoVerdict() {
    StringBuilder events = new StringBuilder("a up 0");
    for (int second = 1; second < 6000; second++) {
      events.append(", a up ").append(second < 4000 ? second : second + 59);
    }
    String longLived = "r.lateness=1d";
    assertThat(alerts(SILENT + longLived, events.toString())).containsExactly(3999L);
    assertThat(alerts(NEW_VALUE + longLived, events.toString())).containsExactly(0L, 4000L);
  }

  @Test
  void theWindowBeforeShowsASpike() {
    RuleRun run =
        new RuleRun(
            """
            r.when=true
            r.window=10s
            r.measure=value
            r.having=window.previous.count >= 1 && window.sum > 3 * window.previous.sum
            r.message={{ window.previous.sum }} to {{ window.sum }}
            """);
    long[] values = {50, 1, 2, 5, 5};
    long[] seconds = {0, 1, 10, 19, 20};
    for (int i = 0; i < values.length; i++) {
      run.produce("k", values[i], NOON + 1000 * seconds[i]);
    }
    assertThat(run.messages()).containsExactly("4: 3 to 10");
    assertThat(run.raised().get(0).details()).contains("\"previous\":{\"count\":2,\"sum\":3.0}");
  }
}
