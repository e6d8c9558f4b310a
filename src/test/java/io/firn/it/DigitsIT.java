package io.firn.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.tools.cli.shared.ConnectorFile;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The sample that stores plain digits in a table of the user's, and alerts on the high ones. */
@Tag("behaviour")
class DigitsIT {
  @Test
  void alertsAreStoredWhileTheirRowsStillWaitForTheFlush() throws Exception {
    Cluster cluster = Cluster.shared();
    String topic = cluster.createTopic("streaming-demo", 1);
    try (Account account = Account.create()) {
      account.execute("CREATE TABLE events (timestamp timestamp, value numeric)");
      Map<String, String> config =
          new HashMap<>(ConnectorFile.read(Path.of("connector-configs/digits.json")).written());
      config.remove("snowflake.private.key.passphrase");
      config.putAll(account.settings());
      config.put("name", Cluster.unique("digits"));
      config.put("snowflake.streaming.max.client.lag", "600");
      for (int digit = 0; digit <= 9; digit++) {
        cluster.send(topic, 0, null, Integer.toString(digit));
      }
      cluster.flush();

      try (var connector = cluster.worker().run(config)) {
        connector.awaitRows(account, "alerts WHERE message = 'alert raised'", 2);
        assertThat(account.count("events")).isZero();
        config.remove("snowflake.streaming.max.client.lag");
        cluster.worker().run(config).awaitRows(account, "events WHERE timestamp IS NOT NULL", 10);
      }
      assertThat(account.query("SELECT SUM(value) AS total FROM events"))
          .containsExactly(Map.of("TOTAL", BigDecimal.valueOf(45)));
      assertThat(account.query("SELECT record_content::string AS digit FROM alerts ORDER BY 1"))
          .containsExactly(Map.of("DIGIT", "8"), Map.of("DIGIT", "9"));
    }
  }
}
