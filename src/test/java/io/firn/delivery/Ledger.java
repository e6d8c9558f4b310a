package io.firn.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.journal.Alert;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;

/** What each record is owed, worked out from the log alone, and the checks that it gets it. */
final class Ledger {
  private record Entry(
      TopicPartition partition,
      long offset,
      String id,
      String table,
      boolean bad,
      List<String> alerts) {}

  private final World world;
  private final List<Entry> entries = new ArrayList<>();
  private final Map<TopicPartition, Deque<Object>> rememberedKeys = new HashMap<>();
  private Map<TopicPartition, Long> checkedGroup = Map.of();

  Ledger(World world) {
    this.world = world;
  }

  /** Takes note of the record that was last appended to the partition. */
  void produced(TopicPartition partition) {
    SinkRecord record = world.log.records(partition).lastEntry().getValue();
    if (!(record.value() instanceof Map<?, ?> value) || value.containsKey("filtered")) {
      return;
    }
    String id = (String) value.get("id");
    List<String> alerts = new ArrayList<>();
    if (world.scenario.rules != Scenario.Rules.NONE && value.get("n") instanceof Long n) {
      if (n >= 7) {
        alerts.add("big " + id);
      }
      if (n < 5 && world.scenario.rules == Scenario.Rules.WINDOWED) {
        Deque<Object> keys = rememberedKeys.computeIfAbsent(partition, p -> new ArrayDeque<>());
        keys.add(record.key());
        if (keys.size() > Scenario.REMEMBERED) {
          keys.remove();
        }
        if (Collections.frequency(keys, record.key()) == 2) {
          alerts.add("second " + id);
        }
      }
    }
    String table = world.scenario.routed ? (String) value.get("to") : "T0";
    boolean bad = value.get("n") instanceof String || value.containsKey("refused");
    entries.add(new Entry(partition, record.kafkaOffset(), id, table, bad, alerts));
  }

  void checkToken(ChannelKey key, String token) {
    long offset = OffsetToken.parse(token, "").offset();
    TopicPartition partition = new TopicPartition(key.topic(), key.partition());
    Set<String> durable = durable();
    for (Entry entry : entries) {
      if (entry.partition.equals(partition)
          && entry.table.equals(key.table().name())
          && entry.offset <= offset) {
        require(durable.contains(entry.id), "token " + token + " has passed", entry.id);
      }
    }
  }

  void checkGroup() {
    if (checkedGroup.equals(world.log.group)) {
      return;
    }
    checkedGroup = Map.copyOf(world.log.group);
    Set<String> durable = durable();
    Set<String> written = new HashSet<>(names(world.alertRows.values()));
    Set<String> notified = new HashSet<>(names(world.notifications));
    for (Entry entry : entries) {
      if (entry.offset < checkedGroup.getOrDefault(entry.partition, 0L)) {
        require(durable.contains(entry.id), "the group has passed", entry.id);
        require(
            written.containsAll(entry.alerts), "the group has passed the unwritten", entry.alerts);
        require(
            notified.containsAll(entry.alerts), "the group has passed the unsent", entry.alerts);
      }
    }
  }

  boolean allArrived() {
    return durable().size() >= entries.size()
        && world.alertRows.size() >= owedAlerts().size()
        && names(world.notifications).containsAll(owedAlerts());
  }

  void checkEnd() {
    List<String> stored = new ArrayList<>();
    world.snowflake.rows.forEach(
        (table, rows) -> rows.forEach(row -> stored.add(table + " " + row.get("ID"))));
    same(
        "rows",
        stored,
        entries.stream()
            .filter(entry -> !entry.bad)
            .map(entry -> entry.table + " " + entry.id)
            .toList());
    same(
        "dead letters",
        Set.copyOf(world.deadLetters),
        entries.stream().filter(Entry::bad).map(Entry::id).toList());
    same("alert rows", names(world.alertRows.values()), owedAlerts());
    same("notifications", Set.copyOf(names(world.notifications)), owedAlerts());
  }

  private List<String> owedAlerts() {
    return entries.stream().flatMap(entry -> entry.alerts.stream()).toList();
  }

  private Set<String> durable() {
    Set<String> durable = new HashSet<>(world.rowIds());
    durable.addAll(world.deadLetters);
    return durable;
  }

  private static List<String> names(Collection<Alert> alerts) {
    return alerts.stream()
        .map(a -> a.rule() + " " + World.id(a.topic(), a.partition(), a.offset()))
        .toList();
  }

  private static void same(String what, Collection<String> actual, Collection<String> expected) {
    if (!actual.stream().sorted().toList().equals(expected.stream().sorted().toList())) {
      assertThat(actual).as(what).containsExactlyInAnyOrderElementsOf(expected);
    }
  }

  private static void require(boolean condition, String problem, Object subject) {
    if (!condition) {
      throw new AssertionError(problem + " " + subject);
    }
  }
}
