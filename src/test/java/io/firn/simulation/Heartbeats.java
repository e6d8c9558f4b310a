package io.firn.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.journal.Alert;
import io.firn.simulation.ModelRule.Condition;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.common.TopicPartition;

/**
 * One seeded run: hosts report steadily while something keeps a rule with {@code absent} from
 * seeing them, and then the whole topic goes quiet. Only that is a silence.
 */
final class Heartbeats {
  private static final long SILENCE = 90_000;
  private static final List<String> HOSTS = List.of("a", "b", "c");
  private static final ModelRule SILENT =
      new ModelRule("silent", Condition.ABSENT, "none", 0, SILENCE, 0, List.of("hook"));

  /** It never fires, and keeps the file from being empty. */
  private static final ModelRule OTHER =
      new ModelRule("other", Condition.COUNT, "none", 1000, 3000, 0, List.of());

  enum Interruption {
    TASK_STOPPED,
    TASK_LAGGING,
    CONNECTOR_STOPPED,
    RULE_REMOVED,
    RULE_EDITED,
    /** The rule is back before its last matches are as old as the silence. */
    RULE_REMOVED_BRIEFLY
  }

  private final Chance chance;
  private final Deployment deployment;
  private final Connector connector;

  Heartbeats(Chance chance, Path folder) {
    this.chance = chance;
    Connector.Shape shape =
        new Connector.Shape(1 + chance.below(3), 1 + chance.below(2), 3_600_000, Long.MAX_VALUE);
    deployment = new Deployment(chance, shape, folder);
    connector = deployment.connector;
    deployment.world.log.create("one", 3);
  }

  void run(Interruption interruption) {
    deployment.start(List.of(SILENT, OTHER), false);
    report(20_000);
    interrupt(interruption);
    report(20_000);
    if (chance.oneIn(2)) {
      connector.crash();
      connector.start();
    }
    deployment.run(SILENCE - 20_000, 1000);
    assertThat(deployment.ledger.ruleAlerts())
        .as("alerts with no silence")
        .extracting(Alert::message)
        .isEmpty();
    deployment.run(25_000, 1000);
    assertThat(deployment.ledger.ruleAlerts())
        .as("alerts on a quiet topic")
        .extracting(Alert::rule)
        .hasSize(interruption == Interruption.RULE_REMOVED ? 0 : HOSTS.size())
        .allMatch(SILENT.name()::equals);
    deployment.ledger.checkRaised();
    deployment.deliverAll();
  }

  private void interrupt(Interruption interruption) {
    Connector.Member task = chance.any(connector.members());
    switch (interruption) {
      case TASK_STOPPED -> {
        task.setReading(false);
        report(2 * SILENCE);
        task.setReading(true);
      }
      case TASK_LAGGING -> {
        // It goes on writing ticks, but gets no records.
        for (long passed = 0; passed < 2 * SILENCE; passed += 2000) {
          produce();
          connector.members().forEach(member -> member.turn(member.equals(task) ? 0 : 500));
          deployment.world.snowflake.commitAll();
          deployment.world.now += 2000;
        }
      }
      case CONNECTOR_STOPPED -> {
        connector.stop(chance.oneIn(2));
        for (long passed = 0; passed < 2 * SILENCE; passed += 2000) {
          produce();
          deployment.world.now += 2000;
        }
        connector.start();
      }
      case RULE_REMOVED -> deployment.reload(List.of(OTHER), () -> report(2 * SILENCE));
      case RULE_EDITED ->
          deployment.reload(List.of(SILENT.ignoring("nothing"), OTHER), () -> report(2 * SILENCE));
      case RULE_REMOVED_BRIEFLY -> {
        deployment.reload(List.of(OTHER), () -> {});
        report(20_000);
        deployment.reload(List.of(SILENT, OTHER), () -> {});
        deployment.run(20_000, 1000);
      }
    }
  }

  private void report(long millis) {
    for (long passed = 0; passed < millis; passed += 2000) {
      produce();
      deployment.run(2000, 1000);
    }
  }

  /** Each host keeps to one partition, so a task that falls behind hides all of its records. */
  private void produce() {
    List<TopicPartition> partitions = List.copyOf(deployment.world.log.partitions());
    for (int i = 0; i < HOSTS.size(); i++) {
      deployment.produce(partitions.get(i), HOSTS.get(i), deployment.world.now, "n");
    }
  }
}
