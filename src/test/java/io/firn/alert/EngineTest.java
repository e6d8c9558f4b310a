package io.firn.alert;

import static io.firn.alert.Rig.NOON;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.alert.Courier.Reply;
import io.firn.common.Failure;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

class EngineTest {
  private static final String TWO_DESTINATIONS =
      """
      r.when=value != 'rare'
      rare.when=value == 'rare'
      rare.severity=critical
      @hook.type=webhook
      @hook.url=https://hooks.example/a
      @hook.severities=warning,critical
      @chat.type=slack
      @chat.url=https://hooks.example/b
      @chat.severities=warning,critical
      """;
  private static final String CONTEXT = "r.context.sql=SELECT 1 FROM u WHERE name = {{ key }}";

  private Rig rig = new Rig(TWO_DESTINATIONS).start(0);

  @Test
  void theTransformLeavesOtherRecordsAloneAndItsHeaderNeverReachesTheRow() {
    rig = new Rig("r.when=value > 7").start(0);
    SinkRecord forged = Rig.record(0, null, 1, NOON);
    forged.headers().addString(Match.HEADER, "r");
    assertThat(rig.smt.apply(forged)).isSameAs(forged);
    rig.partition.accept(forged);
    assertThat(forged.headers()).extracting(Header::value).containsExactly("r");

    for (Object value : List.of(9, "no number")) {
      SinkRecord original = Rig.record(rig.partition.position(), null, value, null);
      SinkRecord marked = rig.smt.apply(original);
      assertThat(original.headers()).isEmpty();
      rig.partition.accept(marked);
      assertThat(marked.headers()).isEmpty();
    }
    rig.settle();
    assertThat(rig.table.values()).extracting(Alert::content).containsExactly("9");
    assertThat(rig.metric("rule-errors")).isEqualTo(1);
  }

  @Test
  void withNoAlertNothingIsWritten() {
    rig.pass(ofSeconds(5));
    assertThat(rig.writes).isEmpty();
    assertThat(rig.engine.busy()).isFalse();
  }

  @Test
  void aStormWithTheTableDownKeepsMemoryBoundedAndIsWrittenAfterwards() {
    rig.tableFailure = Failure.tryLater("suspended");
    produce(100_000);
    rig.produce("k", "rare", NOON);
    rig.pass(ofSeconds(3));
    assertThat(rig.partition.position()).isEqualTo(100_001);
    assertThat(rig.partition.firstPending()).isZero();
    assertThat(rig.metric("alerts-pending")).isEqualTo(100_001);
    assertThat(((Engine) rig.engine).writer.backlog.size()).isEqualTo(20_000);
    assertThat(rig.metric("notifications-pending")).isLessThanOrEqualTo(301);
    assertThat(rig.sentTo("chat")).as("another rule's alert passes the storm").contains(100_000L);

    rig.tableFailure = null;
    rig.pass(ofMinutes(6));
    assertThat(rig.table.size()).isEqualTo(100_001);
    assertThat(rig.reads).isLessThan(200_000);
    assertThat(rig.sentTo("hook").size()).isEqualTo(100_001);
    assertThat(rig.sentTo("chat").size() + heldBack()).isEqualTo(100_001);
    assertThat(rig.partition.firstPending()).isEqualTo(Long.MAX_VALUE);
  }

  @Test
  void statementsStayUnderAMegabyteAndAnOversizedRecordSaysSo() {
    for (int size : new int[] {300_000, 300_000, 390_000, 500_000}) {
      rig.produce("k", "é".repeat(size), NOON);
    }
    rig.produce("k", "\ud800", NOON);
    rig.settle();
    assertThat(rig.writes)
        .allMatch(batch -> batch.stream().mapToInt(a -> Json.bytes(a.content())).sum() < 1_000_000);
    assertThat(rig.table.values())
        .extracting(alert -> alert.content().startsWith("{\"firn_omitted\""))
        .containsExactly(false, false, false, true, true);
  }

  @Test
  void aFatalFailureOfTheTableFailsTheNextTick() {
    rig.tableFailure = Failure.fatal("another shape");
    assertThatThrownBy(rig::settle).isSameAs(rig.tableFailure);
  }

  @Test
  void aDeadDestinationHoldsNothingForEverAndIsToldWhatItMissed() {
    rig.replies.put("chat", Reply.tryLater("down"));
    produce(3);
    rig.produce("k", "rare", NOON);
    rig.pass(ofMinutes(14));
    assertThat(rig.sentTo("hook")).hasSize(4);
    assertThat(rig.table).hasSize(4);
    assertThat(rig.partition.firstPending()).isZero();
    assertThat(rig.metric("notification-failures")).isBetween(20L, 40L);

    rig.pass(ofMinutes(2));
    assertThat(rig.partition.firstPending()).isEqualTo(Long.MAX_VALUE);
    assertThat(rig.partition.mark()).isEqualTo("r4");
    rig.replies.clear();
    rig.pass(ofMinutes(3));
    assertThat(rig.summaries)
        .singleElement()
        .satisfies(
            summary -> {
              assertThat(summary.counts()).isEqualTo(Map.of("r", 3L, "rare", 1L));
              assertThat(summary.severity()).isEqualTo("critical");
            });
  }

  @Test
  void aRefusedNotificationIsNotRetriedButSummarised() {
    rig.replies.put("hook", new Reply(Reply.Kind.REFUSED, "HTTP 400", Duration.ZERO));
    produce(1);
    rig.settle();
    rig.replies.clear();
    rig.pass(ofMinutes(2));
    assertThat(rig.sentTo("hook")).isEmpty();
    assertThat(heldBack()).isEqualTo(1);
  }

  @Test
  void aRestartSendsEachDestinationJustWhatItStillLacks() {
    produce(5);
    rig.produce("k", "rare", NOON);
    rig.pass(Duration.ofMillis(2500));
    rig.engine.drain(Duration.ZERO);
    assertThat(rig.sentTo("chat")).containsExactly(0L, 5L, 1L);

    rig.start(rig.partition.firstPending(), rig.partition.mark()).pass(ofSeconds(10));
    assertThat(rig.sentTo("chat")).containsExactly(0L, 5L, 1L, 2L, 3L, 4L);
    assertThat(rig.sentTo("hook")).hasSize(6);
    assertThat(rig.metric("alerts-written")).isZero();
  }

  @Test
  void afterADrainNoNotificationStartsUntilTheNextTick() {
    produce(3);
    rig.poll(3);
    rig.engine.drain(Duration.ZERO);
    rig.runJobs();
    assertThat(rig.sentTo("hook")).containsExactly(0L);
    rig.settle();
    assertThat(rig.sentTo("hook")).containsExactly(0L, 1L, 2L);
  }

  @Test
  void aClosedPartitionsAlertsAreLeftToItsNextOwner() {
    rig.tableFailure = Failure.tryLater("suspended");
    produce(5);
    rig.poll(5);
    rig.partition.close();
    rig.runJobs();
    assertThat(rig.metric("alerts-pending") + rig.metric("notifications-pending")).isZero();
  }

  @Test
  void pagerDutyGetsAtMostItsLimitInAnyMinuteAndRetryAfterIsObeyed() {
    rig = new Rig("r.when=true\nr.notify=p\n@p.type=pagerduty\n@p.routing.key=" + "k".repeat(32));
    rig.start(0).replies.put("p", new Reply(Reply.Kind.TRY_LATER, "HTTP 429", ofSeconds(45)));
    produce(400);
    rig.settle();
    rig.replies.clear();
    rig.pass(ofMinutes(5));
    assertThat(rig.sent).hasSize(400);
    assertThat(rig.sent.get(0).at()).isEqualTo(NOON + 45_000);
    for (int i = 120; i < 400; i++) {
      assertThat(rig.sent.get(i).at() - rig.sent.get(i - 120).at()).isGreaterThanOrEqualTo(60_000);
    }
  }

  @Test
  void aRuleThatNamesDestinationsIgnoresSeverity() {
    rig = new Rig(TWO_DESTINATIONS + "r.notify=chat\nrare.notify=none").start(0);
    produce(1);
    rig.produce("k", "rare", NOON);
    rig.pass(ofSeconds(3));
    assertThat(rig.sent).extracting(Rig.Sent::destination).containsExactly("chat");
  }

  @Test
  void contextGoesToTheRowAndTheNotificationWithinItsLimit() {
    rig = new Rig(TWO_DESTINATIONS + CONTEXT).start(0);
    rig.database = bound -> Collections.nCopies(2, Map.of("BOUND", bound.get(0)));
    rig.produce(7, "x", NOON);
    rig.produce("€".repeat(3000), "x", NOON);
    rig.settle();
    List<Alert> rows = List.copyOf(rig.table.values());
    assertThat(rows.get(0).context()).isEqualTo("[{\"BOUND\":7},{\"BOUND\":7}]");
    assertThat(rig.sent.get(0).alert()).isEqualTo(rows.get(0));
    assertThat(rows.get(1).context()).containsOnlyOnce("BOUND").contains("firn_omitted");
    assertThat(Values.forSql(0.1)).isEqualTo(new BigDecimal("0.1"));
  }

  @Test
  void anAlertGoesOutWhenItsQueryFailsOrHangs() {
    rig = new Rig(TWO_DESTINATIONS + CONTEXT).start(0);
    rig.database =
        bound -> {
          throw Failure.fatal("no such table");
        };
    produce(1);
    rig.settle();
    produce(10);
    rig.poll(10);
    rig.jobs.clear();
    rig.produce("k", "rare", NOON);
    rig.pass(ofSeconds(9));
    assertThat(rig.sentTo("hook")).containsExactly(0L, 11L);
    rig.pass(ofSeconds(2));
    assertThat(rig.sentTo("hook")).hasSize(12);
    assertThat(rig.table.values())
        .extracting(Alert::context)
        .containsOnly(
            "{\"error\":\"no such table\"}", "{\"error\":\"no answer within 10000 ms\"}", null);
    assertThat(rig.metric("context-failures")).isEqualTo(11);
  }

  private void produce(int records) {
    for (int i = 0; i < records; i++) {
      rig.produce("k", "x", NOON);
    }
  }

  private long heldBack() {
    return rig.summaries.stream().flatMap(s -> s.counts().values().stream()).reduce(0L, Long::sum);
  }
}
