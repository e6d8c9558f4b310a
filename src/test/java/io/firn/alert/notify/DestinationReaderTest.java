package io.firn.alert.notify;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import io.firn.alert.destination.Destination;
import io.firn.alert.destination.NotificationSender.Reply;
import io.firn.alert.destination.NotificationSender.Summary;
import io.firn.alert.journal.Alert;
import io.firn.alert.journal.Paging;
import io.firn.alert.journal.RaisedAlert;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a destination is sent of incidents, of old events, and of storms. */
class DestinationReaderTest {
  private final OutboxFixture task = new OutboxFixture().start();

  @Test
  void onlyTheIncidentsOfAStormThatPagedAreResolvedHoweverLongThatTakes() {
    List<RaisedAlert> storm = Stream.generate(() -> opening("pager")).limit(5000).toList();
    task.add(storm);
    task.pass(ofSeconds(30));
    task.replies.put("pager", Reply.tryLater("down"));
    task.add(storm.stream().map(this::resolution).toList());
    task.pass(ofMinutes(20));
    task.replies.clear();
    task.pass(ofMinutes(2));

    List<Long> paged = offsets(false);
    assertThat(paged).hasSizeBetween(60, 70);
    // The one whose request failed may have arrived.
    assertThat(offsets(true)).containsAll(paged).hasSize(paged.size() + 1);
    assertThat(task.summarisedTo("pager")).isEqualTo(5000 - paged.size());
    assertThat(task.metric("notifications-pending")).isZero();
  }

  @Test
  void aPageDoesNotWaitForThePaceThatAStormHasUsedUp() {
    task.add(Stream.generate(() -> task.alert("r", "pager")).limit(1000).toList());
    for (int i = 0; i < 10; i++) {
      task.pass(ofMillis(1300));
      RaisedAlert page = task.alert("rare", "pager");
      task.add(List.of(page));
      task.runJobs();
      assertThat(task.sentTo("pager")).contains(page.alert().offset());
    }
  }

  @Test
  void severalPagesOfOneRuleAreNotTakenForAStorm() {
    task.add(Stream.generate(() -> task.alert("r", "pager")).limit(1000).toList());
    task.pass(ofSeconds(30));
    List<RaisedAlert> pages = Stream.generate(() -> task.alert("rare", "pager")).limit(4).toList();
    task.add(pages);
    task.runJobs();
    assertThat(task.sentTo("pager"))
        .containsAll(pages.stream().map(page -> page.alert().offset()).toList());
  }

  @Test
  void aRulesFirstPageDoesNotWaitForRulesThatHaveFewer() {
    for (int rule = 0; rule < 10; rule++) {
      String name = "r" + rule;
      task.add(Stream.generate(() -> task.alert(name, "pager")).limit(5).toList());
    }
    task.pass(ofSeconds(1));
    List<RaisedAlert> pages = Stream.generate(() -> task.alert("rare", "pager")).limit(9).toList();
    task.add(pages);
    task.pass(ofMillis(700));
    assertThat(task.sentTo("pager")).contains(pages.get(0).alert().offset());
  }

  @Test
  void aResolutionDoesNotOvertakeAnAlertThatWasOwedBeforeARestart() {
    RaisedAlert alert = opening("hook");
    task.add(List.of(alert));
    task.start();
    task.add(List.of(resolution(alert)));
    while (!task.jobs.isEmpty()) {
      task.jobs.remove(task.jobs.size() - 1).run();
    }
    assertThat(task.sent).extracting(sent -> sent.alert().message()).containsExactly("m", "over");
  }

  @Test
  void anAlertmanagerHearsOfAnOpenIncidentEveryMinuteAndAfterARestart() {
    task.destinations = List.of(OutboxFixture.destination("am", Destination.Type.ALERTMANAGER));
    task.start();
    RaisedAlert first = opening("am");
    RaisedAlert second = opening("am");
    task.add(List.of(first, second, task.alert("r", "am")));
    task.pass(ofSeconds(61));
    task.add(List.of(resolution(first)));
    task.pass(ofSeconds(61));
    assertThat(task.keptFiring)
        .containsExactly(List.of(first.alert(), second.alert()), List.of(second.alert()));

    task.stopCleanly();
    task.start().outbox.resumeIncidents(List.of(second));
    task.pass(ofSeconds(1));
    assertThat(task.keptFiring).hasSize(3).endsWith(List.of(second.alert()));
  }

  @Test
  void oldEventsAreOneSummaryThatKeepsItsAuthorsThroughARestart() {
    task.add(Stream.generate(this::old).limit(14).toList());
    task.settle();
    task.stopCleanly();
    task.start().pass(ofMinutes(3));
    assertThat(task.sent).isEmpty();
    assertThat(task.table).hasSize(14);
    assertThat(task.summariesTo("pager"))
        .singleElement()
        .extracting(Summary::counts, Summary::old, Summary::authors)
        .containsExactly(Map.of("r", 14L), 14L, Map.of("r", "A team"));
  }

  @Test
  void aLoadOfOldEventsIsOneInfoIncidentWhateverItsPausesRulesAndRestarts() {
    for (String rule : List.of("rare", "r", "rare")) {
      task.add(List.of(task.alert(rule, "pager").with(old().paging())));
      task.pass(ofMinutes(2));
      task.stopCleanly();
      task.start();
    }
    assertThat(task.summariesTo("pager"))
        .extracting(Summary::severity)
        .containsExactly("info", "info", "info");
    assertThat(storms()).isEqualTo(1);
  }

  @Test
  void oldEventsNeitherHideAStormNorChangeItsSeverityOrIncident() {
    task.add(List.of(old()));
    task.pass(ofSeconds(10));
    task.add(List.of(task.alert("rare", "pager").with(old().paging())));
    for (int i = 0; i < 8; i++) {
      overflow("r");
      task.pass(ofSeconds(15));
    }
    assertThat(task.summariesTo("pager"))
        .extracting(Summary::severity, Summary::old)
        .containsExactly(tuple("info", 1L), tuple("warning", 1L), tuple("warning", 0L));
    assertThat(storms()).isEqualTo(2);
  }

  @Test
  void aStormsSummariesAreOneIncidentButAnotherRuleOrALaterStormPagesAgain() {
    for (int i = 0; i < 10; i++) {
      overflow("r");
      task.pass(ofSeconds(15));
    }
    task.pass(ofMinutes(1));
    assertThat(task.summariesTo("pager")).hasSizeGreaterThan(2);
    assertThat(storms()).isEqualTo(1);

    overflow("r");
    task.pass(ofSeconds(50));
    assertThat(storms()).isEqualTo(2);
    overflow("other");
    task.pass(ofMinutes(2));
    assertThat(storms()).isEqualTo(3);
  }

  @Test
  void aDestinationThatKeepsRefusingIsReportedOnceAndABriefOutageIsNot() {
    task.replies.put("hook", Reply.tryLater("HTTP 503"));
    task.replies.put("pager", Reply.refused("HTTP 400"));
    task.add(List.of(task.alert("r", "hook", "pager")));
    task.pass(ofSeconds(40));
    assertThat(task.outbox.takeFailures()).isEmpty();
    task.replies.remove("hook");
    task.pass(ofSeconds(40));
    assertThat(task.outbox.takeFailures())
        .containsOnlyKeys("pager")
        .allSatisfy((name, text) -> assertThat(text).contains("HTTP 400"));
    task.pass(ofMinutes(10));
    assertThat(task.outbox.takeFailures()).isEmpty();
  }

  /** Adds more alerts than may wait for the pager. */
  private void overflow(String rule) {
    int count = Destination.Type.PAGERDUTY.maxWaitingPerRule + 1;
    task.add(Stream.generate(() -> task.alert(rule, "pager")).limit(count).toList());
  }

  private long storms() {
    return task.summariesTo("pager").stream().map(Summary::stormId).distinct().count();
  }

  private List<Long> offsets(boolean resolved) {
    return task.sent.stream()
        .map(OutboxFixture.Sent::alert)
        .filter(alert -> alert.message().equals("over") == resolved)
        .map(Alert::offset)
        .toList();
  }

  private RaisedAlert opening(String destination) {
    RaisedAlert raised = task.alert("r", destination);
    var incident =
        new Paging.Incident(raised.alert().id(), "s", "g", "warning", Instant.EPOCH, 0, false);
    return raised.with(new Paging(Paging.Action.SEND, 0, incident));
  }

  private RaisedAlert resolution(RaisedAlert of) {
    return new RaisedAlert(
        changed(of.alert(), "end of " + of.alert().id(), "over", "{}"),
        RaisedAlert.Row.NONE,
        of.destinations(),
        null,
        null,
        new Paging(Paging.Action.RESOLVE, 0, of.paging().incident()));
  }

  private RaisedAlert old() {
    RaisedAlert raised = task.alert("r", "pager");
    return raised
        .with(changed(raised.alert(), raised.alert().id(), "m", "{\"author\":\"A team\"}"))
        .with(new Paging(Paging.Action.SUMMARISE, 0, null));
  }

  private static Alert changed(Alert alert, String id, String message, String details) {
    return new Alert(
        id,
        "c",
        alert.rule(),
        alert.severity(),
        message,
        null,
        alert.raisedAt(),
        "t",
        0,
        alert.offset(),
        null,
        null,
        null,
        details);
  }
}
