package io.firn.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("scale")
class LargeRecordsIT {
  private static final int RECORDS = 480;

  @Test
  void sixClassicTasksDrainABacklogOfMegabyteRecordsInAGigabyteOfHeap() throws Exception {
    Events events = new Events(Cluster.unique("large"), 24, RECORDS * 2, 1_000_000);
    try (Account account = Account.isolated();
        ConnectWorker worker =
            Cluster.shared()
                .newWorker()
                .heap("1g")
                .javaOption("-XX:+ExitOnOutOfMemoryError")
                .start();
        Trial trial = new Trial(worker, account.settings(), events, List.of("classic"))) {
      trial.send(RECORDS);
      Cluster.shared().flush();
      trial.configure(Map.of("tasks.max", "6"));
      Trial.Sink sink = trial.sinks.get(0);
      trial.await(sink, "lag", 0L, () -> Cluster.shared().lag(sink.name(), events.topic()));
      assertThat(trial.rows(sink)).isEqualTo(RECORDS);
    }
  }
}
