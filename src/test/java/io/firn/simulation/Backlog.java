package io.firn.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.journal.Alert;
import io.firn.delivery.World;
import io.firn.simulation.ModelRule.Condition;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.common.TopicPartition;

/** One seeded run: tasks of unequal speed drain several times the matches that memory holds. */
final class Backlog {
  private static final int RECORDS = 2000;

  /** About 400 matches. */
  private static final long MEMORY = 50_000;

  private static final long WEEK = 168 * 3_600_000L;

  private final Chance chance;
  private final Deployment deployment;
  private final World world;

  /** Whether a single window is more than memory holds, so that a loss cannot be avoided. */
  private final boolean tooWide;

  Backlog(Chance chance, Path folder) {
    this.chance = chance;
    int partitions = 2 + chance.below(2);
    deployment = new Deployment(chance, new Connector.Shape(partitions, 1, WEEK, MEMORY), folder);
    world = deployment.world;
    world.log.create("one", partitions);
    tooWide = chance.oneIn(3);
  }

  void run() {
    for (int i = 0; i < RECORDS; i++) {
      world.now += chance.below(2000);
      deployment.produce(
          chance.any(world.log.partitions()),
          "group" + chance.below(4),
          (world.now - chance.below(3500)) / 500 * 500,
          "n");
    }
    List<ModelRule> rules = new ArrayList<>();
    for (int i = chance.below(2); i >= 0; i--) {
      rules.add(
          new ModelRule(
              "rule" + i,
              chance.any(List.of(Condition.values())),
              "c",
              2 + chance.below(3),
              tooWide ? WEEK : chance.any(List.of(8000L, 20_000L)),
              chance.any(List.of(0L, 5000L, 30_000L)),
              List.of()));
    }
    deployment.start(rules, true);
    long lead = drain();
    deployment.judgeAll();
    deployment.storeAllRows();
    deployment.judgeAll();
    checkMemory();
    List<Alert> health = deployment.ledger.healthAlerts();
    if (tooWide && !health.isEmpty()) {
      assertThat(health).extracting(Alert::rule).containsOnly("firn.memory");
      chance.reach(Reached.MEMORY_ALERT);
    } else {
      deployment.ledger.checkRaised();
      if (lead > 500 && rules.stream().anyMatch(rule -> rule.condition() != Condition.NONE)) {
        chance.reach(Reached.DEFERRED_ENTRIES);
      }
    }
    deployment.deliverAll();
  }

  /** Returns by how many records one partition was ahead of another, at the most. */
  private long drain() {
    Connector connector = deployment.connector;
    int[] speeds = new int[connector.members().size()];
    long lead = 0;
    for (int turn = 0; turn < 600 && !world.log.noLag(); turn++) {
      for (int i = 0; i < speeds.length; i++) {
        if (turn % 80 == 0) {
          speeds[i] = chance.any(List.of(0, 1, 5, 15));
        }
        connector.members().get(i).turn(speeds[i]);
        checkMemory();
      }
      if (chance.oneIn(100)) {
        deployment.journal.rebalance(true);
      }
      world.snowflake.commitAll();
      deployment.checkCommits();
      world.now += 100;
      var read = world.log.partitions().stream().mapToLong(this::committed).summaryStatistics();
      lead = Math.max(lead, read.getMax() - read.getMin());
    }
    for (int turn = 0; turn < 1000 && !world.log.noLag(); turn++) {
      connector.members().forEach(task -> task.turn(15));
      checkMemory();
      world.snowflake.commitAll();
      world.now += 100;
    }
    return lead;
  }

  private long committed(TopicPartition partition) {
    return world.log.group.getOrDefault(partition, 0L);
  }

  private void checkMemory() {
    for (Connector.Member task : deployment.connector.members()) {
      assertThat(task.metric("window-bytes")).as("bytes of windows").isLessThanOrEqualTo(MEMORY);
    }
  }
}
