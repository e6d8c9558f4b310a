package io.firn.benchmark;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker;
import java.nio.file.Files;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A topic of failed logins, and a connector whose rules match them all, on a worker of its own. The
 * records are tiny and have no RECORD_METADATA, so that the emulator can store millions.
 */
final class Logins implements AutoCloseable {
  private static final long START_MILLIS = 1_750_000_000_000L;
  private static final String RULES_ALERTS = "alerts WHERE rule_name NOT LIKE 'firn.%'";

  final MeteredWorker worker;
  private final Cluster cluster;
  private final Account account;
  private final String topic;
  private final int partitions;
  private ConnectWorker.Connector connector;
  private long sent;

  Logins(Testbed testbed, String heap, int partitions) throws Exception {
    this.partitions = partitions;
    cluster = testbed.cluster;
    account = testbed.account();
    topic = cluster.createTopic(Cluster.unique("logins"), partitions);
    worker = testbed.newWorker(Sink.HIGH_PERFORMANCE, heap);
    if (Testbed.PROFILE) {
      worker.profile(topic);
    }
  }

  /** A rule that groups by address. Its alerts' message is the address. */
  static Map<String, String> rule(String window, String having) {
    Map<String, String> rule = new HashMap<>();
    rule.put("when", "has(value.ip)");
    rule.put("group.by", "value.ip");
    rule.put("time", "value.at");
    rule.put("window", window);
    rule.put("having", having);
    rule.put("message", "{{ value.ip }}");
    return rule;
  }

  /** Sends a record with no key. The partitions take turns. */
  void send(String address, long millis, int port) {
    String json =
        "{\"ip\":\"" + address + "\",\"at\":" + (START_MILLIS + millis) + ",\"port\":" + port + "}";
    cluster.send(topic, (int) (sent++ % partitions), null, json);
  }

  void start(int tasks, List<Map<String, String>> rules) {
    cluster.flush();
    Map<String, String> config = Cluster.config(account, Cluster.unique("logins"), topic);
    config.putAll(Sink.HIGH_PERFORMANCE.settings());
    config.putAll(Sink.rules(rules));
    config.put("tasks.max", Integer.toString(tasks));
    config.put("snowflake.metadata.all", "false");
    connector = worker.connect.run(config);
  }

  void restartTask() {
    connector.call("POST", "/tasks/0/restart", null).ok();
  }

  /** Waits until there is exactly one row for each record. */
  void awaitRows() {
    cluster.flush();
    // Each wait has a deadline, which millions of rows may not meet.
    for (long rows = 0; rows < sent; rows += 500_000) {
      long least = rows;
      connector.await("more than " + least + " rows", true, () -> account.count(topic) > least);
    }
    connector.awaitRows(account, topic, sent);
  }

  /** Waits until the rules, leaving Firn's own aside, have exactly so many alerts in the table. */
  void awaitAlerts(long alerts) {
    cluster.flush();
    connector.awaitRows(account, RULES_ALERTS, alerts);
  }

  void awaitAlerted(String rule, List<String> addresses) {
    connector.await("alerts for " + addresses, true, () -> alerted(rule).containsAll(addresses));
  }

  int alerts() {
    return (int) account.count(RULES_ALERTS);
  }

  /** The addresses in one rule's alerts. */
  List<String> alerted(String rule) {
    return column("MESSAGE", "rule_name = '" + rule + "'");
  }

  /** The names of the alerts that Firn raised about itself. */
  List<String> healthAlerts() {
    return column("RULE_NAME", "rule_name LIKE 'firn.%'");
  }

  private List<String> column(String name, String condition) {
    return account.query("SELECT " + name + " FROM alerts WHERE " + condition).stream()
        .map(row -> (String) row.get(name))
        .toList();
  }

  /** Also checks that no row has come twice, and that the heap never ran out. */
  @Override
  public void close() throws Exception {
    try (worker;
        account) {
      if (Testbed.PROFILE) {
        worker.endProfile();
      }
      assertThat(Files.readAllLines(worker.connect.server().log()))
          .noneMatch(line -> line.contains("OutOfMemoryError"));
      assertThat(account.count(topic)).as("rows").isEqualTo(sent);
    }
  }
}
