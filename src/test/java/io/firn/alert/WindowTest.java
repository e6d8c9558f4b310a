package io.firn.alert;

import static io.firn.alert.Rig.NOON;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class WindowTest {
  private static final String THREE_IN_A_MINUTE =
      """
      r.when=value == 'bad'
      r.window=60s
      r.having=window.count >= 3
      r.message={{ key }} {{ window.count }}
      """;

  private Rig rig = new Rig(THREE_IN_A_MINUTE).start(0);
  private long time = NOON;

  @Test
  void theWindowLeavesOutItsFirstInstantAndCountsGoOnAfterAnAlert() {
    rig = new Rig(THREE_IN_A_MINUTE + "r.quiet=0").start(0);
    for (long millis : new long[] {0, 30_000, 60_000, 60_000, 60_001}) {
      rig.produce("ann", "bad", NOON + millis);
    }
    rig.settle();
    assertThat(rig.messages()).containsExactly("ann 3", "ann 4");
  }

  @Test
  void aBurstFromTheFarFutureMakesNothingLateAndHoldsNoReplayForLong() {
    traffic(2000);
    attack("ann", 2);
    for (int i = 0; i < 500; i++) {
      rig.produce("clock" + i, "bad", NOON * 2);
    }
    attack("ann", 1);
    traffic(101_000);
    assertThat(rig.messages()).containsExactly("ann 3");
    assertThat(rig.metric("window-records-far-future")).isEqualTo(500);
    assertThat(rig.metric("window-records-late")).isZero();
    assertThat(rig.metric("window-records-forgotten")).isEqualTo(500);
    assertThat(rig.start(0, rig.partition.mark()).partition.position()).isGreaterThan(103_000);
  }

  @Test
  void theClockRecoversEvenFromALeapThatItBelieved() {
    for (int i = 0; i < 3000; i++) {
      rig.produce("clock", "fine", NOON * 2);
    }
    traffic(64);
    attack("ann", 3);
    rig.settle();
    assertThat(rig.messages()).containsExactly("ann 3");
  }

  @Test
  void lateRecordsAreCountedAndThoseWithinTheLatenessStillAlert() {
    traffic(2000);
    for (int i = 0; i < 3; i++) {
      rig.produce("slow", "bad", time - 240_000);
      rig.produce("stale", "bad", time - 600_000);
    }
    rig.settle();
    assertThat(rig.messages()).containsExactly("slow 3");
    assertThat(rig.metric("window-records-late")).isEqualTo(3);
  }

  @Test
  void aSourceThatIsHoursBehindIsKeptQuietToo() {
    rig = new Rig("r.when=value == 'bad'\nr.quiet=1h").start(0);
    traffic(2000);
    for (int i = 0; i < 100; i++) {
      rig.produce("behind", "bad", NOON - 7_200_000);
      traffic(1);
    }
    assertThat(rig.metric("alerts-raised")).isEqualTo(1);
  }

  @Test
  void theReplayStaysShortWhenARuleRarelyMatches() {
    attack("ann", 3);
    traffic(5000);
    rig.settle();
    assertThat(rig.start(0, rig.partition.mark()).partition.position()).isGreaterThan(4900);
  }

  @Test
  void theReplayIsBoundedEvenIfOnlyMatchesHaveATime() {
    rig =
        new Rig(
                THREE_IN_A_MINUTE
                    + "r.when=has(value.at)\nr.time=value.at\nfirn.alerts.window.max.offsets=100")
            .start(0);
    rig.produce("ann", Map.of("at", NOON), NOON);
    rig.settle();
    assertThat(rig.start(0, rig.partition.mark()).partition.position()).isZero();
    traffic(101_000);
    rig.settle();
    assertThat(rig.metric("window-records-forgotten")).isEqualTo(1);
    assertThat(rig.start(0, rig.partition.mark()).partition.position()).isEqualTo(101_001);
  }

  @Test
  void groupsBeyondTheLimitAreForgottenOldestFirstAndCounted() {
    rig = new Rig(THREE_IN_A_MINUTE + "firn.alerts.window.max.groups=2").start(0);
    List.of("ann", "bob", "eve").forEach(key -> attack(key, 2));
    attack("bob", 1);
    rig.settle();
    assertThat(rig.messages()).containsExactly("bob 3");
    assertThat(rig.metric("window-records-forgotten")).isEqualTo(2);
  }

  @Test
  void windowsThatWouldExhaustTheWorkerFailTheTaskAndLoseNothing() {
    rig.limits = new Limits(1000, 1000, 1000, 32, 32, 1000, new Heap(10_000));
    rig.start(0);
    attack("ann", 2);
    for (int i = 0; i < 100; i++) {
      attack("user" + i, 1);
    }
    attack("ann", 1);
    assertThatThrownBy(rig::settle)
        .hasMessageContainingAll("heap", "firn.alerts.window.max.records");
    String mark = rig.partition.mark();
    rig.partition.close();
    rig.limits.heap().change(10_000); // All of it is free again.

    rig.limits = rig.settings.limits();
    rig.start(0, mark).settle();
    assertThat(rig.messages()).containsExactly("ann 3");
  }

  @Test
  void recordsWithNoKeyAreErrorsUnlessTheScopeIsThePartition() {
    attack(null, 3);
    rig.settle();
    assertThat(rig.table).isEmpty();
    assertThat(rig.metric("rule-errors")).isEqualTo(3);

    rig = new Rig(THREE_IN_A_MINUTE + "r.scope=partition").start(0);
    attack(null, 3);
    rig.settle();
    assertThat(rig.messages()).containsExactly("null 3");
  }

  @Test
  void aStructuredKeyIsOneGroupWhateverTheOrderOfItsFields() {
    Map<String, Object> backwards = new LinkedHashMap<>();
    backwards.put("tenant", 1);
    backwards.put("id", "x");
    attack(backwards, 1);
    attack(new HashMap<>(Map.of("id", "x", "tenant", 1L)), 2);
    rig.settle();
    assertThat(rig.messages()).containsExactly("{\"id\":\"x\",\"tenant\":1} 3");
  }

  @Test
  void epochSecondsAreAnErrorAndNotAWindowAThousandTimesTooLong() {
    rig = new Rig(THREE_IN_A_MINUTE + "r.when=true\nr.time=value").start(0);
    for (Object at : List.of(NOON / 1000, NOON, "2027-01-15T09:00:01+01:00", NOON + 2000)) {
      rig.produce("ann", at, 0);
    }
    rig.settle();
    assertThat(rig.metric("rule-errors")).isEqualTo(1);
    assertThat(rig.messages()).containsExactly("ann 3");
  }

  /** The expected hashes are sha256sum's, over the bytes that {@link Ids#hash} describes. */
  @Test
  void idsAndMarksAreAStoredFormat() {
    rig = new Rig(THREE_IN_A_MINUTE + "each.when=offset == 2").start(0);
    attack("ann", 3);
    rig.settle();
    assertThat(rig.table.keySet())
        .containsExactlyInAnyOrder(
            "b6168450e6384ca21723d4a4bc63ddd9", "0c86be45a7ac41d92a14d5511722d196");
    assertThat(rig.partition.mark()).isEqualTo("r3:wc3622f64.0.1.2.0.0.0");

    String text = "r1000:n.a:d0123abcd.14:w89abcdef.1.2.3.4.-z.5";
    Mark mark = Mark.parse(text.replace(":w", ":x.later:w") + ".more");
    assertThat(List.of(mark.written(), mark.notified("other"), mark.notified("0123abcd")))
        .containsExactly(1000L, 1010L, 970L);
    assertThat(mark.checkpoints())
        .containsEntry(
            "89abcdef", new Checkpoint(new EventClock.Anchor(990, -35, 5), 994, 997, 999));
    assertThat(mark.text()).isEqualTo(text);
    assertThatThrownBy(() -> rig.start(0, "someone:else")).hasMessageContaining("someone:else");
  }

  private void traffic(int records) {
    for (int i = 0; i < records; i++) {
      time += 1000;
      rig.produce("other", "fine", time);
    }
    rig.now = time;
    rig.settle();
  }

  private void attack(Object key, int records) {
    for (int i = 0; i < records; i++) {
      rig.produce(key, "bad", time);
    }
  }
}
