package io.firn.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker;
import io.firn.testing.ConnectWorker.Connector;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("soak")
class OtherConnectorsIT {
  @Test
  void aCopyIsRefusedAndADeletedConnectorsSuccessorTakesOver() throws Exception {
    Events events = new Events(Cluster.unique("events"), 6, 1000, 20);
    try (Account account = Account.isolated();
        ConnectWorker worker = Cluster.shared().newWorker().start();
        Trial trial = new Trial(worker, account.settings(), events, Trial.BOTH)) {
      trial.sinks.forEach(sink -> sink.config().keySet().removeAll(AlertOracle.rules().keySet()));
      trial.send(600);
      trial.configure(Map.of());
      for (Trial.Sink sink : trial.sinks) {
        trial.await(sink, "rows", 600L, () -> trial.rows(sink));
        try (Connector copy = worker.run(renamed(sink, "-copy"))) {
          assertThat(copy.awaitFailure()).contains(sink.name() + ", which is running");
        }
      }
      trial.send(600);
      for (Trial.Sink sink : trial.sinks) {
        trial.await(sink, "rows", 1200L, () -> trial.rows(sink));
        trial.connector(sink).close();
      }
      trial.send(600);
      for (Trial.Sink sink : trial.sinks) {
        try (Connector next = worker.run(renamed(sink, "-next"))) {
          next.await("lag", 0L, () -> Cluster.shared().lag(next.name(), events.topic()));
          events.assertRows(sink.account(), 1800);
        }
      }
      trial.sinks.clear();
    }
  }

  private static Map<String, String> renamed(Trial.Sink sink, String suffix) {
    Map<String, String> config = new HashMap<>(sink.config());
    config.put("name", sink.name() + suffix);
    return config;
  }
}
