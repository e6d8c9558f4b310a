package io.firn.alert;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class RuleReloadIT {
  private static final String PAIR =
      "when: has(value.pair)\ngroup.by: value.pair\nwindow: 1h\nhaving: window.count >= 2\n";

  @TempDir private Path edited;
  @TempDir private Path broken;
  private Cluster cluster;
  private String topic;
  private int sent;

  /** Two transforms let the good edit and the bad one wait side by side. */
  @Test
  void filesAreEditedUnderLoadAndUnchangedRulesKeepTheirWindows() throws Exception {
    cluster = Cluster.shared();
    topic = cluster.createTopic(Cluster.unique("reload"), 2);
    Files.writeString(edited.resolve("kept.yaml"), PAIR);
    Files.writeString(broken.resolve("old.yaml"), PAIR);
    try (Account account = Account.create();
        var connector = cluster.worker().run(config(account))) {
      send("{\"pair\":1,\"added\":true}");
      send("{\"pair\":0}");
      send("{\"pair\":0}");
      awaitUnderLoad(connector, account, "kept", "old");

      Files.writeString(edited.resolve("kept.yaml"), PAIR + "---\nname: added\nwhen: value.added");
      Files.writeString(broken.resolve("old.yaml"), PAIR.replace(">=", "=>"));
      awaitUnderLoad(connector, account, "firn.rules", "kept", "old");
      assertThat(account.query("SELECT message FROM alerts WHERE rule_name = 'firn.rules'"))
          .singleElement()
          .asString()
          .contains("old.yaml, line 4, having");

      send("{\"pair\":1,\"added\":true}");
      awaitUnderLoad(connector, account, "added", "firn.rules", "kept", "kept", "old", "old");
      connector.awaitRows(account, "EVENTS", sent);

      // The added rule has not seen the first record, so it alone judges that one now.
      Files.writeString(broken.resolve("old.yaml"), PAIR);
      connector.stop();
      assertThat(connector.call("DELETE", "/offsets", null).status()).isEqualTo(200);
      connector.call("PUT", "/resume", null);
      awaitUnderLoad(
          connector, account, "added", "added", "firn.rules", "kept", "kept", "old", "old");
    }
  }

  private Map<String, String> config(Account account) {
    Map<String, String> config = Cluster.config(account, Cluster.unique("reload"), topic);
    config.put("tasks.max", "2");
    config.put("snowflake.topic2table.map", topic + ":events");
    config.put("transforms", "a,b");
    config.put("transforms.a.type", RaiseAlerts.class.getName());
    config.put("transforms.a.files", edited.toString());
    config.put("transforms.b.type", RaiseAlerts.class.getName());
    config.put("transforms.b.files", broken.toString());
    return config;
  }

  private void send(String json) {
    cluster.send(topic, 0, null, json);
    cluster.flush();
    sent++;
  }

  private void awaitUnderLoad(ConnectWorker.Connector connector, Account account, String... rules) {
    connector.await(
        "alerts",
        List.of(rules),
        () -> {
          for (int i = 0; i < 50; i++) {
            cluster.send(topic, sent++ % 2, null, "{\"n\":" + i + "}");
          }
          return account.query("SELECT rule_name FROM alerts ORDER BY 1").stream()
              .map(row -> (String) row.get("RULE_NAME"))
              .toList();
        });
  }
}
