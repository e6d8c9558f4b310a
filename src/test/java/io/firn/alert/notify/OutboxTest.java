package io.firn.alert.notify;

import static io.firn.alert.notify.OutboxFixture.CHAT;
import static io.firn.alert.notify.OutboxFixture.HOOK;
import static io.firn.alert.notify.OutboxFixture.NOON;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.alert.destination.Destination;
import io.firn.alert.destination.NotificationSender.Reply;
import io.firn.alert.destination.NotificationSender.Summary;
import io.firn.alert.journal.Alert;
import io.firn.alert.journal.AlertJson;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.Paging;
import io.firn.alert.journal.RaisedAlert;
import io.firn.alert.journal.RaisedAlert.Query;
import io.firn.common.Failure;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class OutboxTest {
  private static final String[] BOTH = {"hook", "chat"};

  private final OutboxFixture task = new OutboxFixture().start();

  @Test
  void withNoAlertNothingIsWritten() {
    task.pass(ofSeconds(5));
    assertThat(task.writes).isEmpty();
    assertThat(task.outbox.busy()).isFalse();
    assertThat(task.outbox.takeProgress()).isNull();
  }

  @Test
  void aNewAlertLeavesWithNoPollAndNoLookup() {
    task.settle();
    raise(3, "r", "hook");
    assertThat(task.outbox.busy()).isTrue();
    task.runJobs();
    assertThat(task.sentTo("hook")).containsExactly(0L, 1L, 2L);
    assertThat(task.sentTo("chat")).isEmpty();
    assertThat(task.table).hasSize(3);
    assertThat(task.lookups).isZero();
    assertThat(task.storeProgress()).isBetween(1, 13);
    assertThat(task.outbox.takeProgress()).isNull();
  }

  @Test
  void anAlertThatIsAlreadyARowIsOnlySent() {
    task.add(
        List.of(
            new RaisedAlert(
                task.alert("r").alert(),
                RaisedAlert.Row.NONE,
                List.of("hook"),
                null,
                null,
                Paging.ONCE)));
    task.settle();
    assertThat(task.sentTo("hook")).containsExactly(0L);
    assertThat(task.table).isEmpty();
  }

  @Test
  void aStormWithTheTableDownKeepsMemoryBoundedAndIsWrittenAfterwards() {
    task.tableFailure = Failure.tryLater("suspended");
    for (int entry = 0; entry < 200; entry++) {
      raise(500, "r", BOTH);
      task.runJobs();
    }
    raise(1, "rare", BOTH);
    task.pass(ofSeconds(3));
    assertThat(task.metric("alerts-pending")).isEqualTo(100_001);
    assertThat(task.metric("notifications-pending")).isLessThanOrEqualTo(301);
    assertThat(task.sentTo("chat")).as("another rule's alert passes the storm").contains(100_000L);
    assertThat(task.storeProgress()).isLessThan(200);
    assertThat(task.storeSnapshot()).isLessThan(1_000);

    task.tableFailure = null;
    task.pass(ofMinutes(6));
    assertThat(task.table.size()).isEqualTo(100_001);
    assertThat(task.lookups).as("all but 2,000 waited in the journal").isBetween(197, 400);
    assertThat(task.sentTo("hook").size()).isEqualTo(100_001);
    assertThat(task.sentTo("chat").size() + task.summarisedTo("chat")).isEqualTo(100_001);
    assertThat(task.metric("alerts-pending") + task.metric("notifications-pending")).isZero();
  }

  @Test
  void statementsStayUnderAMegabyteAndAnOversizedRecordSaysSo() {
    task.add(
        Stream.concat(
                Stream.of(300_000, 300_000, 390_000, 500_000).map("é"::repeat), Stream.of("\ud800"))
            .map(
                value ->
                    task.alertWith("r", AlertJson.of(null, value, AlertJson.MAX_CONTENT), null))
            .toList());
    task.settle();
    assertThat(task.writes)
        .allMatch(b -> b.stream().mapToInt(a -> AlertJson.bytes(a.content())).sum() < 1_000_000);
    assertThat(task.table.values())
        .extracting(alert -> alert.content().startsWith("{\"firn_omitted\""))
        .containsExactly(false, false, false, true, false);
  }

  @Test
  void anAlertThatTheJournalHoldsTwiceIsInOneStatementOnce() {
    RaisedAlert alert = task.alert("r");
    task.add(List.of(alert, alert));
    task.settle();
    assertThat(task.writes).containsExactly(List.of(alert.alert()));
  }

  @Test
  void aFatalFailureOfTheTableFailsTheNextPoll() {
    task.tableFailure = Failure.fatal("another shape");
    assertThatThrownBy(task::settle).isSameAs(task.tableFailure);
  }

  @Test
  void aDeadDestinationHoldsNothingForEverAndIsToldWhatItMissedAfterACrash() {
    task.replies.put("chat", Reply.tryLater("down"));
    raise(3, "r", BOTH);
    raise(1, "rare", BOTH);
    task.pass(ofMinutes(14));
    assertThat(task.sentTo("hook")).hasSize(4);
    assertThat(task.table).hasSize(4);
    assertThat(task.metric("notifications-pending")).isEqualTo(4);
    assertThat(task.metric("notification-failures")).isBetween(20L, 40L);

    task.pass(ofMinutes(2));
    assertThat(task.metric("notifications-pending")).isZero();
    assertThat(task.metric("notifications-held-back")).isEqualTo(4);
    task.storeProgress();
    task.replies.clear();
    task.start().pass(ofMinutes(3));
    assertThat(task.summariesTo("chat"))
        .singleElement()
        .satisfies(
            summary -> {
              assertThat(summary.counts()).isEqualTo(Map.of("r", 3L, "rare", 1L));
              assertThat(summary.severity()).isEqualTo("critical");
            });
    assertThat(task.sentTo("chat")).isEmpty();
  }

  @Test
  void aRefusedNotificationIsNotRetriedButSummarisedAndARepeatKeepsItsId() {
    task.replies.put("hook", new Reply(Reply.Kind.REFUSED, "HTTP 400", Duration.ZERO));
    raise(1, "r", BOTH);
    task.settle();
    task.storeProgress();
    task.replies.clear();
    task.pass(ofMinutes(2));
    assertThat(task.sentTo("hook")).isEmpty();
    assertThat(task.summarisedTo("hook")).isEqualTo(1);

    task.start().pass(ofMinutes(2));
    List<Summary> summaries = task.summariesTo("hook");
    assertThat(summaries).hasSize(2).containsOnly(summaries.get(0));
  }

  @Test
  void aRestartSendsEachDestinationJustWhatItStillLacks() {
    task.add(Stream.of("r", "r", "r", "r", "r", "rare").map(r -> task.alert(r, BOTH)).toList());
    task.pass(Duration.ofMillis(2500));
    task.stopCleanly();
    assertThat(task.sentTo("chat")).containsExactly(0L, 5L, 1L);

    task.start().pass(ofSeconds(10));
    assertThat(task.sentTo("chat")).containsExactly(0L, 5L, 1L, 2L, 3L, 4L);
    assertThat(task.sentTo("hook")).hasSize(6);
    assertThat(task.metric("alerts-written")).isZero();
  }

  @Test
  void afterStopSendingNoNotificationStarts() {
    raise(3, "r", "hook");
    task.outbox.stopSending();
    assertThat(task.outbox.sending()).isTrue();
    task.settle();
    assertThat(task.outbox.sending()).isFalse();
    assertThat(task.outbox.busy()).isFalse();
    assertThat(task.sentTo("hook")).containsExactly(0L);
    assertThat(task.table).hasSize(3);
    task.storeProgress();
    task.start().settle();
    assertThat(task.sentTo("hook")).containsExactly(0L, 1L, 2L);
  }

  @Test
  void aClosedPartitionsAlertsAreLeftToItsNextOwner() {
    task.tableFailure = Failure.tryLater("suspended");
    raise(5, "r", BOTH);
    task.outbox.close();
    task.runJobs();
    assertThat(task.metric("alerts-pending") + task.metric("notifications-pending")).isZero();
    assertThat(task.sentTo("hook")).as("only what was in flight").containsExactly(0L);
    assertThat(task.storeClosed).isFalse();
    task.outboxes.close();
    assertThat(task.storeClosed).isTrue();
  }

  @Test
  void pagerDutyGetsAtMostItsLimitInAnyMinuteAndRetryAfterIsObeyed() {
    task.replies.put("pager", new Reply(Reply.Kind.TRY_LATER, "HTTP 429", ofSeconds(45)));
    raise(200, "r", "pager");
    Outbox another = task.outboxes.open(offset -> null);
    another.start();
    another.add(0, alerts(200, () -> task.alert("r", "pager")));
    task.settle();
    another.progressReadBack(another.takeProgress());
    task.replies.clear();
    task.pass(ofMinutes(5));
    assertThat(task.sent).hasSize(400);
    assertThat(task.sent.get(0).at()).isEqualTo(NOON + 45_000);
    for (int i = 120; i < 400; i++) {
      assertThat(task.sent.get(i).at() - task.sent.get(i - 120).at())
          .isGreaterThanOrEqualTo(60_000);
    }
    assertThat(task.sentTo("pager")).as("partitions take turns").startsWith(0L, 200L, 1L, 201L);
    assertThat(task.table).hasSize(400);
  }

  @Test
  void aStormOfLargeRecordsTakesMemoryFromNoOtherRule() {
    task.replies.put("hook", Reply.tryLater("down"));
    String large = "1".repeat(700_000);
    for (int i = 0; i < 60; i++) {
      task.add(List.of(task.alertWith("r", large, null, "hook")));
    }
    task.add(List.of(task.alertWith("rare", large, null, "hook")));
    assertThat(task.metric("notifications-pending")).isEqualTo((32 << 20) / 701_000);
    task.replies.clear();
    task.pass(ofSeconds(10));
    assertThat(task.sentTo("hook")).startsWith(0L, 60L, 1L, 2L);
    assertThat(task.sentTo("hook").size() + task.summarisedTo("hook")).isEqualTo(61);
  }

  @Test
  void contextGoesToTheRowAndTheNotificationWithinItsLimit() {
    task.database = bound -> Collections.nCopies(2, Map.of("BOUND", bound.get(0)));
    raiseWithQuery(1, "r", BigDecimal.valueOf(7));
    raiseWithQuery(1, "r", "€".repeat(3000));
    task.pass(ofSeconds(2));
    List<Alert> rows = List.copyOf(task.table.values());
    assertThat(rows.get(0).context()).isEqualTo("[{\"BOUND\":7},{\"BOUND\":7}]");
    assertThat(task.sent.get(0).alert()).isEqualTo(rows.get(0));
    assertThat(rows.get(1).context()).containsOnlyOnce("BOUND").contains("firn_omitted");
    assertThat(task.sent).hasSize(4);
    assertThat(task.queries).as("one for each alert, not for each reader").isEqualTo(2);
  }

  @Test
  void anAlertGoesOutWhenItsQueryFailsOrHangs() {
    task.database =
        bound -> {
          throw Failure.fatal("no such table");
        };
    raiseWithQuery(1, "r", "k");
    task.settle();
    raiseWithQuery(10, "r", "k");
    task.jobs.clear();
    raise(1, "rare", BOTH);
    task.pass(ofSeconds(9));
    assertThat(task.sentTo("hook")).containsExactly(0L, 11L);
    task.pass(ofSeconds(2));
    assertThat(task.sentTo("hook")).hasSize(12);
    assertThat(task.table.values())
        .extracting(Alert::context)
        .containsOnly(
            "{\"error\":\"no such table\"}", "{\"error\":\"no answer within 10000 ms\"}", null);
    assertThat(task.metric("context-failures")).isEqualTo(11);
  }

  @Test
  void oneRulesHungQueriesLeaveASlotForAnothersAndFourRunAtMost() {
    task.settle();
    raiseWithQuery(10, "r", "k");
    assertThat(task.jobs).hasSize(3);
    task.jobs.clear();
    raiseWithQuery(2, "rare", "k");
    assertThat(task.jobs).hasSize(1);
    task.settle();
    assertThat(task.sentTo("hook")).containsExactly(10L, 11L);
    assertThat(task.table.values()).extracting(Alert::context).containsExactly("[]", "[]");
  }

  @Test
  void aQueryWhoseParametersFailedIsNotRun() {
    Query broken = new Query("SELECT ?", List.of(), 20, ofSeconds(10), "too long");
    task.add(List.of(task.alertWith("r", null, broken)));
    task.settle();
    assertThat(task.table.get("id0").context()).isEqualTo("{\"error\":\"too long\"}");
    assertThat(task.queries).isZero();
  }

  @Test
  void aNewPageDoesNotWaitForTheJournalToBeReadAgain() {
    raise(2, "r", "hook");
    task.lookupFailure = Failure.tryLater("no broker");
    task.start().pass(ofSeconds(5));
    raise(1, "rare", "hook");
    task.runJobs();
    assertThat(task.sentTo("hook")).containsExactly(2L);
    assertThat(task.lookups).isLessThan(12);

    task.stopCleanly();
    task.lookupFailure = null;
    task.start().settle();
    assertThat(task.sentTo("hook")).containsExactly(2L, 0L, 1L);
    assertThat(task.table).hasSize(3);
  }

  @Test
  void aFatalFailureOfALookupFailsTheNextPoll() {
    raise(1, "r");
    task.lookupFailure = Failure.fatal("no ACL");
    assertThatThrownBy(task.start()::settle).isSameAs(task.lookupFailure);
  }

  @Test
  void whatRetentionRemovedIsReportedOnceWithItsCountAlsoAfterACrash() {
    raise(3, "r", "hook");
    raise(4, "r");
    task.expireJournal();
    raise(1, "rare", "hook");
    task.storeSnapshot();
    task.start().settle();
    task.storeProgress();
    task.start().settle();
    assertThat(task.outbox.takeLosses())
        .satisfiesExactly(
            table -> assertThat(table).contains("7 alerts", "the alerts table", "retention.ms"),
            hook -> assertThat(hook).contains("3 alerts", "destination hook"));
    assertThat(task.table).containsOnlyKeys("id7");
    assertThat(task.sentTo("hook")).containsExactly(7L);
    task.storeProgress();
    assertThat(task.start().outbox.takeLosses()).isEmpty();
  }

  @Test
  void aDestinationThatReturnsWithinAWeekIsToldWhatItMissed() {
    assertThat(summarisedAfterAnAbsenceOf(Duration.ofDays(6))).isEqualTo(2);
  }

  @Test
  void aDestinationThatIsGoneForOverAWeekIsForgotten() {
    assertThat(summarisedAfterAnAbsenceOf(Duration.ofDays(8))).isZero();
  }

  private long summarisedAfterAnAbsenceOf(Duration absence) {
    task.destinations = List.of(HOOK);
    task.start();
    raise(2, "r", BOTH);
    task.pass(ofMinutes(16));
    assertThat(task.outbox.busy()).isFalse();
    task.now += absence.toMillis();
    task.settle();
    task.stopCleanly();
    task.destinations = List.of(HOOK, CHAT);
    task.start().pass(ofMinutes(1));
    assertThat(task.sentTo("hook")).hasSize(2);
    return task.summarisedTo("chat");
  }

  @Test
  void progressStaysUnderItsLimitWithManyDeadDestinationsAndNothingIsLost() {
    List<String> names = IntStream.range(0, 14).mapToObj(n -> "hook" + n).toList();
    task.destinations =
        names.stream().map(n -> OutboxFixture.destination(n, Destination.Type.WEBHOOK)).toList();
    names.forEach(name -> task.replies.put(name, Reply.tryLater("down")));
    task.start();
    for (int entry = 0; entry < 10_001; entry++) {
      raise(1, "r", names.toArray(String[]::new));
    }
    assertThat(task.storeProgress()).isBetween(1, 499_999);
    task.replies.clear();
    task.destinations = task.destinations.subList(0, 1);
    task.start().pass(ofSeconds(10));
    assertThat(task.sentTo("hook0").size() + task.summarisedTo("hook0")).isEqualTo(10_001);
  }

  @Test
  void aSummaryOfVeryManyRulesNamesTheFirstAndCountsAll() {
    task.replies.put("chat", Reply.tryLater("down"));
    task.add(IntStream.range(0, 1_000).mapToObj(n -> task.alert("r" + n, "chat")).toList());
    task.pass(ofMinutes(16));
    task.replies.clear();
    task.pass(ofMinutes(2));
    assertThat(task.summarisedTo("chat")).isEqualTo(1_000);
    assertThat(task.summariesTo("chat").get(0).counts()).containsEntry("(other rules)", 800L);
  }

  @Test
  void storedProgressIsReadAsDescribedAndUnknownFieldsAreSkipped() {
    List<RaisedAlert> entry = alerts(8, () -> task.alert("r", "hook"));
    Encoder table =
        new Encoder().number(0).number(0).number(91).number(0).text(null).flag(false).text("new");
    Encoder hook = new Encoder().number(1).number(70).number(2).number(5).number(0).number(0);
    hook.number(1).text("old").text("error").number(9).number(NOON).number(NOON).text("id");
    Encoder progress = new Encoder().number(1).number(90).bytes(table.toBytes()).number(1);
    progress.text("hook").bytes(hook.text("new").toBytes()).text("new");

    Outbox outbox = task.outboxes.open(offset -> offset == 70 ? entry : null);
    outbox.add(70, entry);
    outbox.applyProgress(progress.toBytes());
    outbox.start();
    task.settle();
    assertThat(task.sentTo("hook")).containsExactly(5L, 6L);
    assertThat(task.summariesTo("hook").get(0).counts()).isEqualTo(Map.of("old", 9L));
    assertThat(task.table).isEmpty();
  }

  private void raise(int count, String rule, String... to) {
    task.add(alerts(count, () -> task.alert(rule, to)));
  }

  private void raiseWithQuery(int count, String rule, Object parameter) {
    Query query = new Query("SELECT ?", List.of(parameter), 20, ofSeconds(10), null);
    task.add(alerts(count, () -> task.alertWith(rule, null, query, BOTH)));
  }

  private static List<RaisedAlert> alerts(int count, Supplier<RaisedAlert> alert) {
    return Stream.generate(alert).limit(count).toList();
  }
}
