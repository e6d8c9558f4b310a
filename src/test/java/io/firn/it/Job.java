package io.firn.it;

import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker.Connector;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;

/** One connector on the shared worker, with a topic and a schema of its own. */
final class Job implements AutoCloseable {
  final Cluster cluster = Cluster.shared();
  final Account account = Account.create();
  final String name = Cluster.unique("job");
  final String topic = cluster.createTopic(Cluster.unique("events"), 1);
  final Map<String, String> config = Cluster.config(account, name, topic);
  Connector connector;

  Job(String service) throws Exception {
    config.put("firn.service", service);
    config.put("snowflake.enable.schematization", "true");
  }

  /** Adds a transform to the end of the chain. The rest are its keys and values in turn. */
  void transform(String alias, String type, String... settings) {
    config.merge("transforms", alias, (before, added) -> before + "," + added);
    config.put("transforms." + alias + ".type", type);
    for (int i = 0; i < settings.length; i += 2) {
      config.put("transforms." + alias + "." + settings[i], settings[i + 1]);
    }
  }

  void alertWhen(String condition) {
    transform("alerts", "io.firn.alert.RaiseAlerts", "rules", "hit", "rules.hit.when", condition);
  }

  /** Starts the connector, or gives it the changed config. */
  void run() throws Exception {
    connector = cluster.worker().run(config);
  }

  void send(String... values) {
    for (String value : values) {
      cluster.send(topic, 0, null, value);
    }
    cluster.flush();
  }

  void sendIds(int... ids) {
    for (int id : ids) {
      send("{\"id\": " + id + "}");
    }
  }

  void awaitNoLag() {
    connector.await("lag", 0L, () -> cluster.lag(name, topic));
  }

  List<Integer> ids(String table) {
    return numbers("SELECT id AS n FROM " + table + " ORDER BY 1");
  }

  List<Integer> alertedIds() {
    return numbers("SELECT record_content:id::int AS n FROM alerts ORDER BY 1");
  }

  private List<Integer> numbers(String query) {
    return account.query(query).stream()
        .map(row -> ((BigDecimal) row.get("N")).intValueExact())
        .toList();
  }

  @Override
  public void close() {
    try (account;
        Connector running = connector) {
      // Closed in reverse order: the connector, then its schema.
    }
  }
}
