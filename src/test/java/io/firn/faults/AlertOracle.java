package io.firn.faults;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.LongStream;

/**
 * The alerts that a topic of {@link Events} must raise, worked out the slow way: all records are
 * sorted by time, whatever their partition, and every window is counted afresh.
 */
final class AlertOracle {
  private static final int PRIME = 97;
  private static final int WINDOW_MILLIS = 3_000;
  private static final int QUIET_MILLIS = 5_000;
  private static final int BURST = 3;
  private static final int SPREAD = 8;
  private static final int EXACT = 9;

  private final Events events;

  /** The alerts of the rules that have one right answer. */
  private final Set<String> expected = new HashSet<>();

  /** The records at which "spread" is true, each with its window's count. */
  private final Map<Long, Integer> spreadMoments = new TreeMap<>();

  /**
   * The rule "odd" needs no memory. The groups of "burst" each stay on a partition, and its count
   * is wrong if a window is lost. Those of "spread", which fires at once, and of "exact", which
   * waits, span all partitions and tasks.
   */
  static Map<String, String> rules() {
    String rule = "transforms.alerts.rules.";
    Map<String, String> config = new HashMap<>();
    config.put("transforms", "alerts");
    config.put("transforms.alerts.type", "io.firn.alert.RaiseAlerts");
    config.put("transforms.alerts.rules", "odd,burst,spread,exact");
    config.put(rule + "odd.when", "value.id % " + PRIME + " == 0");
    config.put(rule + "odd.message", "{{ value.id }}");
    for (String name : List.of("burst", "spread", "exact")) {
      config.put(rule + name + ".when", "value.failed");
      config.put(rule + name + ".window", WINDOW_MILLIS + "ms");
      config.put(rule + name + ".message", "{{ window.count }}");
    }
    config.put(rule + "burst.having", "window.count >= " + BURST);
    config.put(rule + "burst.quiet", QUIET_MILLIS + "ms");
    config.put(rule + "spread.group.by", "value.address");
    config.put(rule + "spread.having", "window.count >= " + SPREAD);
    config.put(rule + "spread.quiet", QUIET_MILLIS + "ms");
    config.put(rule + "exact.group.by", "value.address");
    config.put(rule + "exact.having", "window.count == " + EXACT);
    config.put(rule + "exact.quiet", "0");
    return config;
  }

  AlertOracle(Events events, long sent) {
    this.events = events;
    for (long id = 0; id < sent; id += PRIME) {
      expected.add(alert("odd", id, id));
    }
    Map<String, Long> lastBurst = new HashMap<>();
    windowCounts(sent, events::key)
        .forEach(
            (id, count) -> {
              Long last = lastBurst.get(events.key(id));
              if (count >= BURST && (last == null || !withinQuiet(id, last))) {
                lastBurst.put(events.key(id), id);
                expected.add(alert("burst", id, count));
              }
            });
    windowCounts(sent, Events::address)
        .forEach(
            (id, count) -> {
              if (count == EXACT) {
                expected.add(alert("exact", id, count));
              }
              if (count >= SPREAD) {
                spreadMoments.put(id, count);
              }
            });
    assertThat(spreadMoments).as("moments of the rule that spans partitions").isNotEmpty();
  }

  /** For each failure, in order of time, how many of its group lie in the window that it ends. */
  private static Map<Long, Integer> windowCounts(long sent, Function<Long, String> group) {
    Comparator<Long> byTime = Comparator.comparing(Events::time);
    Map<Long, Integer> counts = new TreeMap<>(byTime);
    Map<String, List<Long>> groups =
        LongStream.range(0, sent)
            .filter(Events::failed)
            .boxed()
            .sorted(byTime)
            .collect(groupingBy(group));
    for (List<Long> ids : groups.values()) {
      for (int last = 0; last < ids.size(); last++) {
        long start = Events.time(ids.get(last)) - WINDOW_MILLIS;
        int first = last;
        while (first > 0 && Events.time(ids.get(first - 1)) > start) {
          first--;
        }
        counts.put(ids.get(last), last - first + 1);
      }
    }
    return counts;
  }

  /** Some of the alerts that the table still lacks. Fails if it has one that it must not. */
  List<String> missing(String connector, Account account) {
    Set<String> missing = new TreeSet<>(expected);
    List<String> wrong = new ArrayList<>();
    Map<String, NavigableSet<Long>> spreadAlerts = new HashMap<>();
    for (Map<String, Object> row :
        account.query("SELECT rule_name, kafka_partition, kafka_offset, message FROM alerts")) {
      long id =
          Events.number(row, "KAFKA_OFFSET") * events.partitions()
              + Events.number(row, "KAFKA_PARTITION");
      String alert = alert(row.get("RULE_NAME"), id, row.get("MESSAGE"));
      if (row.get("RULE_NAME").equals("spread")) {
        // Which moments fire depends on the order in which the partitions were read, and an alert
        // that fires at once may not have seen all of its window.
        int count = Integer.parseInt((String) row.get("MESSAGE"));
        NavigableSet<Long> others =
            spreadAlerts.computeIfAbsent(Events.address(id), address -> new TreeSet<>());
        if (count < SPREAD || count > spreadMoments.getOrDefault(id, 0) || isNear(id, others)) {
          wrong.add(alert);
        }
        others.add(id);
      } else if (!missing.remove(alert)) {
        wrong.add(alert);
      }
    }
    assertThat(wrong.stream().limit(20)).as("false or doubled alerts of " + connector).isEmpty();
    for (long id : spreadMoments.keySet()) {
      if (!isNear(id, spreadAlerts.getOrDefault(Events.address(id), new TreeSet<>()))) {
        missing.add("spread at or near " + id);
      }
    }
    return missing.stream().limit(20).toList();
  }

  private static boolean isNear(long id, NavigableSet<Long> alerts) {
    Long before = alerts.floor(id);
    Long after = alerts.ceiling(id);
    return (before != null && withinQuiet(id, before)) || (after != null && withinQuiet(id, after));
  }

  private static boolean withinQuiet(long id, long other) {
    return Math.abs(Events.time(id) - Events.time(other)) < QUIET_MILLIS;
  }

  private static String alert(Object rule, long id, Object message) {
    return rule + " at " + id + " says " + message;
  }
}
