package io.firn.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.alert.Alerting;
import io.firn.common.Failure;
import io.firn.delivery.Schedule.Rules;
import io.firn.row.ColumnType;
import io.firn.row.TableName;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Random;
import javax.management.JMException;
import javax.management.ObjectName;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The cases that the simulation's schedules leave out: those that end in an error or a figure. */
class DeliveryTest {
  private static final TopicPartition P0 = new TopicPartition("one", 0);
  private static final TopicPartition P1 = new TopicPartition("one", 1);
  private static final TableName T0 = new TableName(null, "T0");
  private static final Duration A_WHILE = Duration.ofSeconds(10);

  private World world;
  private ModelJournal journal;

  private World.Task start(Rules rules, boolean routed, Map<String, String> settings) {
    if (world == null) {
      world = new World(null, new Random(1));
      journal = new ModelJournal(world);
      world.log.create("one", 2);
      world.createTable("T0", true);
    }
    world.scenario = new Scenario(routed, settings);
    world.alerting = rules == Rules.NONE ? () -> Alerting.NONE : journal::newTask;
    return world.new Task(world.log.partitions());
  }

  private World.Task start(Map<String, String> settings) {
    return start(Rules.NONE, false, settings);
  }

  private void produce(TopicPartition partition, int records) {
    for (int i = 0; i < records; i++) {
      world.produce(partition, "k", Map.of("n", 1L));
    }
  }

  private ModelSnowflake.Stored channel() {
    return world.snowflake.channels.get(new ChannelKey(T0, "one", 0, 0, null, false));
  }

  private static long metric(String bean, String name) throws JMException {
    return (Long)
        ManagementFactory.getPlatformMBeanServer()
            .getAttribute(new ObjectName("io.firn:connector=sim,task=0," + bean), name);
  }

  @ParameterizedTest
  @CsvSource({
    "NONE,false,true", "NONE,false,false", "NONE,true,true", "NONE,true,false",
    "JOURNALED,false,true", "JOURNALED,false,false", "JOURNALED,true,true", "JOURNALED,true,false"
  })
  void recreatedTopicFailsUntilItsGenerationIsRaised(
      Rules rules, boolean routed, boolean whileRunning) {
    World.Task first = start(rules, routed, Map.of());
    produce(P0, 100);
    produce(P1, 3);
    first.run(A_WHILE);
    if (!whileRunning) {
      first.loop.close();
    }
    world.log.create("one", 2);
    produce(P0, 5);
    World.Task failing = whileRunning ? first : start(rules, routed, Map.of());
    assertThatThrownBy(() -> failing.run(A_WHILE))
        .hasMessageContainingAll(
            "Topic one, partition 0 gave offset 0", "one:1", "firn.generation");
    failing.loop.close();

    World.Task restarted = start(rules, routed, Map.of());
    assertThatThrownBy(() -> restarted.run(A_WHILE)).hasMessageContaining("firn.generation");
    restarted.loop.close();
    // The other partition outgrows its old position before anyone has looked.
    produce(P1, 7);

    start(rules, routed, Map.of("firn.generation", "one:1")).run(A_WHILE);
    assertThat(world.rowIds()).hasSize(103 + 5 + 7);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void failoverKeepsTheMirrorsGroupOffset(boolean routed) {
    World.Task first = start(Rules.NONE, routed, Map.of());
    produce(P0, 500);
    first.run(A_WHILE);
    first.loop.close();
    world.log.create("one", 2);
    produce(P0, 310);
    world.log.group.put(P0, 300L);
    World.Task failing = start(Rules.NONE, routed, Map.of());
    assertThatThrownBy(() -> failing.run(A_WHILE)).hasMessageContaining("from offset 300");
    failing.loop.close();
    start(Rules.NONE, routed, Map.of("firn.generation", "one:1")).run(A_WHILE);
    assertThat(world.rowIds()).hasSize(510);
  }

  @Test
  void replacedTableDoesNotSendAConnectorWithRulesBackToItsStart() {
    World.Task task = start(Rules.JOURNALED, false, Map.of());
    produce(P0, 100);
    task.run(A_WHILE);
    world.snowflake.channels.values().forEach(stored -> stored.token = null);
    world.produce(P1, "k", Map.of("reopens", "both"));
    task.run(A_WHILE);
    assertThat(world.log.group).containsEntry(P0, 100L);
  }

  @Test
  void failureFromBeforeALongPauseDoesNotMakeTheNextErrorFatal() {
    World.Task task = start(Map.of());
    produce(P0, 1);
    task.run(A_WHILE);
    channel().current = null;
    produce(P0, 1);
    task.turn();
    task.loop.maxPollRecords = 0;
    task.run(A_WHILE);
    world.now += Duration.ofHours(2).toMillis();
    channel().current = null;
    task.loop.maxPollRecords = 500;
    task.run(A_WHILE);
    assertThat(world.rowIds()).hasSize(2);
  }

  @Test
  void recoveryEndsAlsoWhenTheLastRecordWasFiltered() throws JMException {
    World.Task task = start(Map.of("jmx", "true"));
    produce(P0, 1);
    world.produce(P0, "k", Map.of("filtered", true));
    task.run(A_WHILE);
    world.snowflake.unreachable.add(T0);
    world.produce(P1, "k", Map.of("reopens", "both"));
    task.run(A_WHILE);
    assertThat(metric("type=task", "oldest-uncommitted-row-age-ms")).isPositive();
    world.snowflake.unreachable.clear();
    task.run(Duration.ofMinutes(1));
    assertThat(metric("type=task", "oldest-uncommitted-row-age-ms")).isZero();
    task.loop.close();
  }

  @Test
  void tableThatCannotBeReopenedLeavesTheBudgetToTheOthers() {
    World.Task task = start(Rules.NONE, true, Map.of("firn.buffer.bytes", "20000"));
    world.produce(P0, "k", Map.of("n", 1L));
    world.produce(P1, "k", Map.of("to", "T1"));
    task.run(A_WHILE);
    channel().current.stuck = true;
    world.snowflake.unreachable.add(T0);
    produce(P0, 400);
    task.run(A_WHILE);
    world.produce(P1, "k", Map.of("to", "T1"));
    task.run(Duration.ofMinutes(1));
    assertThat(world.rowIds()).containsExactlyInAnyOrder("one-0@0", "one-1@0", "one-1@1");
  }

  @Test
  void groupOffsetBeyondTheLogIsHarmlessWithoutAToken() {
    start(Map.of()).loop.close();
    produce(P0, 5);
    world.log.group.put(P0, 5000L);
    start(Map.of()).run(A_WHILE);
    assertThat(world.rowIds()).hasSize(5);
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 4, 10, 15})
  void tokenOutranksTheGroupAndLagStillClears(long group) {
    World.Task first = start(Map.of());
    produce(P0, 10);
    first.run(A_WHILE);
    first.loop.close();
    produce(P0, group > 10 ? 5 : 0);
    world.log.group.put(P0, group);
    start(Map.of()).run(A_WHILE);
    assertThat(world.rowIds()).doesNotHaveDuplicates().hasSize((int) world.log.end(P0));
    assertThat(world.log.group).containsEntry(P0, world.log.end(P0));
  }

  @Test
  void tokenIsAPlainOffsetWithoutRules() {
    World.Task task = start(Map.of());
    produce(P0, 10);
    task.run(A_WHILE);
    assertThat(channel().token).isEqualTo("9");
  }

  @Test
  void rulesAddedLaterStartAfterAPlainToken() {
    World.Task first = start(Map.of());
    world.produce(P0, "k", Map.of("n", 9L));
    first.run(A_WHILE);
    world.log.group.clear();
    world.produce(P0, "k", Map.of("n", 8L));
    start(Rules.JOURNALED, false, Map.of()).run(A_WHILE);
    assertThat(journal.matches).containsExactly("one-0@1");
    assertThat(channel().token).isEqualTo("1");
  }

  @Test
  void foreignTokenIsRefused() {
    start(Map.of()).run(A_WHILE);
    channel().token = "binlog.000001";
    assertThatThrownBy(() -> start(Map.of()).run(A_WHILE))
        .hasMessageContainingAll("binlog.000001", "firn.generation");
  }

  @Test
  void badRecordFailsTheTaskAndKeepsItsPlace() {
    World.Task task = start(Map.of("errors.tolerance", "none"));
    produce(P0, 2);
    world.produce(P0, "k", Map.of("n", "many"));
    produce(P0, 2);
    assertThatThrownBy(() -> task.run(A_WHILE))
        .hasMessageContainingAll("topic one, partition 0, offset 2", "'n'", "errors.tolerance");
    task.loop.close();
    assertThat(world.rowIds()).containsExactly("one-0@0", "one-0@1");
    assertThat(world.log.group.get(P0)).isLessThanOrEqualTo(2);
    assertThat(world.deadLetters).isEmpty();
  }

  @Test
  void columnAddedByHandIsSeenBeforeARecordIsRefused() {
    start(Map.of()).loop.close();
    world.snowflake.shapes.clear();
    world.createTable("T0", false);
    World.Task task = start(Map.of("errors.tolerance", "none"));
    task.run(A_WHILE);
    world.snowflake.addColumns(T0, List.of(World.column("EXTRA", ColumnType.Kind.NUMBER, 38)));
    world.produce(P0, "k", Map.of("extra", 5L));
    task.run(A_WHILE);
    assertThat(world.snowflake.rows.get(T0))
        .singleElement()
        .extracting(row -> row.get("EXTRA"))
        .isEqualTo(5L);
  }

  @Test
  void oneBatchIsOneAlter() {
    World.Task task = start(Map.of());
    task.run(A_WHILE);
    for (int i = 0; i < 20; i++) {
      world.produce(i % 2 == 0 ? P0 : P1, "k", Map.of("f" + i, 1L));
    }
    task.run(A_WHILE);
    assertThat(world.snowflake.alters).isEqualTo(1);
    assertThat(world.rowIds()).hasSize(20);
  }

  @Test
  void stalledChannelPausesWithinTheBudgetAndRecoversUnasked() throws JMException {
    World.Task task = start(Map.of("jmx", "true", "firn.buffer.bytes", "20000"));
    task.loop.maxPollRecords = 10;
    produce(P0, 1);
    task.run(A_WHILE);
    channel().current.stuck = true;
    produce(P0, 600);
    task.run(Duration.ofSeconds(25));
    assertThat(task.loop.isPaused(P0)).isTrue();
    assertThat(task.loop.isPaused(P1)).isTrue();
    assertThat(metric("type=task", "buffered-bytes")).isBetween(20_000L, 25_000L);
    assertThat(metric("type=task", "oldest-uncommitted-row-age-ms")).isEqualTo(25_000);
    assertThat(metric("type=partition,topic=one,partition=1", "oldest-uncommitted-row-age-ms"))
        .isZero();

    task.run(Duration.ofMinutes(1));
    assertThat(world.rowIds()).hasSize(601);
    assertThat(metric("type=partition,topic=one,partition=0", "recoveries")).isEqualTo(1);
    assertThat(metric("type=task", "buffered-bytes")).isZero();
    assertThat(metric("type=task", "paused-partitions")).isZero();
    task.loop.close();
  }

  @Test
  void metricsCountEachRowOnceAndLeaveWithTheTask() throws JMException {
    World.Task task =
        start(Rules.JOURNALED, false, Map.of("jmx", "true", "firn.on.mismatch", "rescue"));
    produce(P0, 3);
    world.produce(P0, "k", Map.of("n", "many"));
    world.produce(P1, "k", Map.of("n", 9L, "refused", true));
    task.run(A_WHILE);
    for (String bean : List.of("type=task", "type=partition,topic=one,partition=0")) {
      assertThat(metric(bean, "rows-stored")).isEqualTo(4);
      assertThat(metric(bean, "rows-rescued")).isEqualTo(1);
    }
    // RECORD_METADATA, RECORD_RESCUED and REFUSED.
    assertThat(metric("type=task", "columns-added")).isEqualTo(3);
    assertThat(metric("type=partition,topic=one,partition=1", "rows-rejected")).isEqualTo(1);
    assertThat(metric("type=partition,topic=one,partition=1", "matches")).isEqualTo(1);
    assertThat(metric("type=task", "matches-pending")).isZero();
    task.loop.close();
    assertThat(
            ManagementFactory.getPlatformMBeanServer()
                .queryNames(new ObjectName("io.firn:connector=sim,*"), null))
        .isEmpty();
  }

  @Test
  void endlessOutageBacksOffAndThenFailsWithItsCause() {
    World.Task task = start(Map.of("firn.retry.timeout.ms", "120000"));
    int[] calls = {0};
    world.snowflake.network =
        () -> {
          calls[0]++;
          throw Failure.tryLater("HTTP 503");
        };
    task.run(Duration.ofSeconds(110));
    assertThat(calls[0]).isBetween(20, 50);
    assertThatThrownBy(() -> task.run(Duration.ofMinutes(1)))
        .hasMessageContainingAll("HTTP 503", "firn.retry.timeout.ms");
  }

  @Test
  void twoConnectorsOnOneChannelAreReported() {
    World.Task one = start(Map.of());
    World.Task other = start(Map.of());
    assertThatThrownBy(
            () -> {
              for (int i = 0; i < 100; i++) {
                produce(P0, 1);
                (i % 2 == 0 ? one : other).run(A_WHILE);
              }
            })
        .hasMessageContainingAll(
            "Another writer has taken channel one_0", "include.connector.name");
    assertThat(world.rowIds()).doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(strings = {"none", "all"})
  void rowsSkippedByTheServerAreNeverIgnored(String tolerance) throws JMException {
    start(Map.of()).run(A_WHILE);
    channel().skippedRows = 2;
    World.Task task = start(Map.of("jmx", "true", "errors.tolerance", tolerance));
    task.run(A_WHILE);
    assertThat(metric("type=task", "rows-skipped-by-server")).isEqualTo(2);
    channel().skippedRows = 3;
    produce(P0, 1);
    if (tolerance.equals("none")) {
      assertThatThrownBy(() -> task.run(A_WHILE))
          .hasMessageContainingAll("skipped 1 row", "ERROR_TABLE(T0)");
    } else {
      task.run(A_WHILE);
    }
    assertThat(metric("type=task", "rows-skipped-by-server")).isEqualTo(3);
    task.loop.close();
  }

  @Test
  void routedTableThatFellQuietIsReopenedWithoutRepeats() {
    World.Task task = start(Rules.NONE, true, Map.of());
    world.produce(P0, "k", Map.of("to", "T1"));
    produce(P0, 1);
    task.run(A_WHILE);
    var key = new ChannelKey(new TableName(null, "T1"), "one", 0, 0, null, false);
    var firstOpening = world.snowflake.channels.get(key).current;
    world.now += Duration.ofHours(2).toMillis();
    task.run(A_WHILE);
    world.produce(P0, "k", Map.of("to", "T1"));
    task.run(A_WHILE);
    assertThat(world.snowflake.channels.get(key).current).isNotSameAs(firstOpening);
    assertThat(world.rowIds()).containsExactlyInAnyOrder("one-0@0", "one-0@1", "one-0@2");
  }

  @Test
  void missingTableIsNotCreatedWhenThatIsSwitchedOff() {
    World.Task task = start(Map.of("snowflake.autocreate.table.type", "none"));
    world.snowflake.shapes.clear();
    assertThatThrownBy(() -> task.run(A_WHILE)).hasMessageContaining("Table T0 does not exist");
  }
}
