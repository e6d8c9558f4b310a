package io.firn.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.Alerting;
import io.firn.common.Failure;
import io.firn.row.TableName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What delivery owes alerting, and when: at a start, in an outage and at an upgrade. */
class MatchingTest {
  private static final TopicPartition P0 = new TopicPartition("one", 0);
  private static final ChannelKey CHANNEL =
      new ChannelKey(new TableName(null, "T0"), "one", 0, 0, null, false);
  private static final Duration A_WHILE = Duration.ofSeconds(10);

  private final World world = new World(null, new Random(1));
  private final ModelJournal journal = new ModelJournal(world);
  private int recordsPut;

  @BeforeEach
  void create() {
    world.log.create("one", 1);
    world.createTable("T0", true);
    world.alerting = journal::newTask;
    world.lastTransform =
        record -> {
          recordsPut++;
          return record;
        };
  }

  private World.Task start(boolean routed, Map<String, String> settings) {
    world.scenario = new Scenario(routed, settings);
    return world.new Task(List.of(P0));
  }

  private World.Task start() {
    return start(false, Map.of());
  }

  /** Starts, and stores one row, which adds the table's metadata column. */
  private World.Task startAndStoreARow(boolean routed, Map<String, String> settings) {
    World.Task task = start(routed, settings);
    produce(1);
    task.run(A_WHILE);
    recordsPut = 0;
    return task;
  }

  private void produce(int records) {
    for (int i = 0; i < records; i++) {
      world.produce(P0, "k", Map.of("n", 1L));
    }
  }

  private String produceMatch() {
    world.produce(P0, "k", Map.of("n", 9L));
    return World.id("one", 0, world.log.end(P0) - 1);
  }

  /** Runs the task thread alone, as when every call to Snowflake hangs. */
  private Runnable hung(World.Task task) {
    return () -> {
      task.loop.step();
      world.now += 50;
    };
  }

  /** Runs everything, in steps of 50 ms. */
  private Runnable healthy(World.Task task) {
    return () -> {
      task.turn();
      world.now -= 200;
    };
  }

  private long millisUntil(BooleanSupplier condition, Runnable step) {
    long began = world.now;
    while (!condition.getAsBoolean()) {
      assertThat(world.now - began).as("the wait").isLessThan(600_000);
      step.run();
    }
    return world.now - began;
  }

  private long millisToJournalAMatch(Runnable step) {
    String match = produceMatch();
    return millisUntil(() -> journal.matches.contains(match), step);
  }

  private void repeatFor(long millis, Runnable step) {
    long end = world.now + millis;
    millisUntil(() -> world.now >= end, step);
  }

  private void assertAllStoredOnce(World.Task task) {
    task.loop.maxPollRecords = 500;
    task.run(Duration.ofMinutes(1));
    assertThat(world.rowIds()).doesNotHaveDuplicates().hasSize((int) world.log.end(P0));
    assertThat(world.log.group).containsEntry(P0, world.log.end(P0));
  }

  @Test
  void rowsWaitForTheJournalWithoutReopeningTheirChannel() {
    World.Task task = start();
    produce(2);
    task.run(A_WHILE);
    var opening = world.snowflake.channels.get(CHANNEL).current;
    journal.down = true;
    produceMatch();
    task.run(Duration.ofMinutes(5));
    assertThat(world.rowIds()).hasSize(2);
    assertThat(world.log.group).containsEntry(P0, 2L);
    journal.down = false;
    // Snowflake gets its whole time from the append on.
    repeatFor(20_000, hung(task));
    assertAllStoredOnce(task);
    assertThat(world.snowflake.channels.get(CHANNEL).current).isSameAs(opening);
    assertThat(world.log.groupMetadata).containsEntry(P0, ModelJournal.METADATA);
  }

  @Test
  void nothingIsReadOrCommittedUntilAlertingIsReady() {
    journal.down = true;
    produce(3);
    World.Task task = start();
    task.run(A_WHILE);
    assertThat(recordsPut).isZero();
    assertThat(world.log.group).isEmpty();
    journal.down = false;
    assertAllStoredOnce(task);
  }

  @Test
  void fullJournalPausesThePartition() {
    World.Task task = startAndStoreARow(false, Map.of());
    task.loop.maxPollRecords = 1;
    journal.capacity = 3;
    journal.down = true;
    for (int i = 0; i < 10; i++) {
      produceMatch();
    }
    task.run(A_WHILE);
    assertThat(recordsPut).isEqualTo(3);
    journal.down = false;
    assertAllStoredOnce(task);
  }

  @Test
  void closeFlushesTheJournalAndThenTheRowsThatWaitedForIt() {
    World.Task task = startAndStoreARow(false, Map.of());
    journal.down = true;
    String match = produceMatch();
    task.turn();
    journal.down = false;
    task.loop.close();
    assertThat(journal.matches).containsExactly(match);
    assertThat(world.rowIds()).containsExactly("one-0@0", match);
  }

  @Test
  void matchingPassesDroppedRecordsWithoutWaitingForAScheduledCommit() {
    World.Task task = start();
    task.run(A_WHILE);
    world.produce(P0, "k", Map.of("filtered", true));
    assertThat(task.alerting.wantsCommit()).isTrue();
    assertThat(millisUntil(() -> !task.alerting.wantsCommit(), hung(task))).isLessThan(500);
  }

  @ParameterizedTest
  @CsvSource({
    "false,new field",
    "true,new field",
    "false,restart",
    "true,restart",
    "false,full",
    "true,full"
  })
  void matchingGoesOnWhileSnowflakeHangs(boolean routed, String cause) {
    Map<String, String> settings = Map.of("firn.buffer.bytes", "20000");
    World.Task task = startAndStoreARow(routed, settings);
    switch (cause) {
      case "new field" -> world.produce(P0, "k", Map.of("extra", 1L));
      case "full" -> produce(2000);
      default -> task = start(routed, settings);
    }
    produce(1);
    repeatFor(200, hung(task));
    assertThat(millisToJournalAMatch(hung(task)))
        .isLessThan(cause.equals("new field") ? 1300 : 3500);
    produce(100);
    assertThat(millisToJournalAMatch(hung(task))).isLessThanOrEqualTo(50);
    assertAllStoredOnce(task);
  }

  @Test
  void matchingOutrunsASnowflakeThatCommitsOnlyATrickle() {
    World.Task task =
        startAndStoreARow(
            false, Map.of("firn.buffer.bytes", "50000", "firn.stall.timeout.ms", "600000"));
    task.loop.maxPollRecords = 10;
    var opening = world.snowflake.channels.get(CHANNEL).current;
    produce(3000);
    Runnable trickle =
        () -> {
          opening.stuck = true;
          healthy(task).run();
          opening.stuck = false;
          opening.commit(world.now % 200 == 0 ? 1 : 0);
        };
    // At the pace of the rows it would take ten minutes.
    assertThat(millisToJournalAMatch(trickle)).isLessThan(60_000);
    assertThat(world.snowflake.channels.get(CHANNEL).current).isSameAs(opening);
  }

  @Test
  void outageOutlastsTheRetryTimeout() {
    World.Task task = start(false, Map.of("firn.retry.timeout.ms", "60000"));
    world.snowflake.network =
        () -> {
          throw Failure.tryLater("HTTP 503");
        };
    task.run(Duration.ofMinutes(5));
    assertThat(millisToJournalAMatch(task::turn)).isLessThanOrEqualTo(250);
    world.snowflake.network = () -> {};
    assertAllStoredOnce(task);
  }

  @Test
  void owedRowsAndNewMatchesTakeTurnsAfterAnOutage() {
    World.Task task = start();
    produce(5000);
    millisToJournalAMatch(hung(task));
    task.loop.maxPollRecords = 10;
    for (int i = 0; i < 8; i++) {
      int stored = world.rowIds().size();
      repeatFor(2100, healthy(task));
      assertThat(millisToJournalAMatch(healthy(task))).isLessThanOrEqualTo(2000);
      assertThat(world.rowIds().size()).isGreaterThan(stored + 200).isLessThan(5000);
    }
    assertAllStoredOnce(task);
  }

  @Test
  void backlogWithAFullBufferAndAQuickAlterIsReadAboutOnce() {
    World.Task task = start(false, Map.of("firn.buffer.bytes", "20000"));
    task.run(A_WHILE);
    task.loop.maxPollRecords = 50;
    produce(1500);
    world.produce(P0, "k", Map.of("extra", 1L));
    produce(1500);
    int[] pauses = {0};
    millisUntil(
        () -> world.rowIds().size() == 3001,
        () -> {
          // Snowflake answers every 400 ms.
          repeatFor(350, hung(task));
          pauses[0] += task.loop.isPaused(P0) ? 1 : 0;
          healthy(task).run();
        });
    assertThat(pauses[0]).isGreaterThan(10);
    assertThat(recordsPut).isLessThan(3300);
  }

  @Test
  void connectorWithoutRulesReadsNothingDuringAnOutage() {
    world.alerting = () -> Alerting.NONE;
    produce(10);
    World.Task task = start();
    repeatFor(30_000, hung(task));
    assertThat(recordsPut).isZero();
    assertAllStoredOnce(task);
    assertThat(world.log.groupMetadata).containsEntry(P0, "firn rows");
  }

  /** Stores ten rows, and then sets the token and the group's offset. */
  private void storeTenRows(String token, long group, String metadata) {
    world.alerting = () -> Alerting.NONE;
    produce(10);
    World.Task first = start();
    first.run(A_WHILE);
    first.loop.close();
    world.alerting = journal::newTask;
    world.snowflake.channels.get(CHANNEL).token = token;
    world.log.group.put(P0, group);
    world.log.groupMetadata.put(P0, metadata);
  }

  @ParameterizedTest
  @CsvSource({"20000,10", "35000,0"})
  void newGroupWaitsLongerForATokenButNotForEver(long slowMillis, String start) {
    storeTenRows("9", 0, "");
    world.log.group.remove(P0);
    world.logs = new ModelSourceLogs(world.log);
    World.Task task = start();
    Runnable answer = task.io.delayOpens();
    task.run(Duration.ofMillis(slowMillis));
    answer.run();
    assertAllStoredOnce(task);
    assertThat(journal.starts).containsExactly("one-0 at " + start + " []");
  }

  @ParameterizedTest
  @CsvSource({"12,500,12;10", "4,500,4", "4,0,4;10"})
  void lateTokenMovesMatchingOnlyIfItMust(long group, int maxPollRecords, String starts) {
    storeTenRows("9", group, ModelJournal.METADATA);
    String match = produceMatch();
    produce(4);
    World.Task task = start();
    task.loop.maxPollRecords = maxPollRecords;
    repeatFor(5000, hung(task));
    task.turn();
    task.turn();
    assertAllStoredOnce(task);
    assertThat(journal.matches).containsExactly(match);
    assertThat(String.join(";", journal.starts).replaceAll("one-0 at | \\[]", ""))
        .isEqualTo(starts);
    assertThat(world.snowflake.bookmarkReads).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void upgradeWaitsForTheMarksAndReadsFromThem(boolean routed) {
    storeTenRows("9:2", 9, ModelJournal.METADATA_OF_0_1_0);
    world.snowflake.open(CHANNEL.asBookmark(), "-1:3");
    produceMatch();
    World.Task task = start(routed, Map.of());
    repeatFor(30_000, hung(task));
    task.loop.commit();
    assertThat(journal.starts).isEmpty();
    assertThat(world.log.group).containsEntry(P0, 9L);

    task.loop.maxPollRecords = 1;
    for (int i = 0; i < 40; i++) {
      task.turn();
      assertThat(world.log.group.get(P0)).isGreaterThanOrEqualTo(9);
    }
    assertThat(journal.starts).containsExactly("one-0 at 9 [2, 3]");
    assertAllStoredOnce(task);
    assertThat(world.snowflake.channels.get(CHANNEL).token).isEqualTo("10");
  }

  @Test
  void markInAnExpiredPartitionDoesNotStopTheOthersCommitsForGood() {
    storeTenRows("9:2", 10, ModelJournal.METADATA_OF_0_1_0);
    world.log.records(P0).clear();
    world.log.create("two", 1);
    TopicPartition other = new TopicPartition("two", 0);
    world.produce(other, "k", Map.of("n", 1L));
    world.new Task(List.of(P0, other)).run(Duration.ofMinutes(6));
    assertThat(world.log.group).containsEntry(other, 1L);
    assertThat(world.rowIds()).hasSize(11);
  }

  @Test
  void connectorWithoutRulesResumesAfterAMarkAndReadsNoBookmark() {
    storeTenRows("9:2", 0, ModelJournal.METADATA_OF_0_1_0);
    world.alerting = () -> Alerting.NONE;
    produce(1);
    assertAllStoredOnce(start());
    assertThat(world.snowflake.bookmarkReads).isZero();
  }
}
