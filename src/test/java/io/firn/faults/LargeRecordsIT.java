package io.firn.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker;
import java.util.Base64;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("scale")
class LargeRecordsIT {
  private static final int RECORDS = 480;
  private static final int PARTITIONS = 24;

  /** The text is random, since the SDK's copies of text that compresses take little heap. */
  @Test
  void sixClassicTasksDrainABacklogOfMegabyteRecordsInAGigabyteOfHeap() throws Exception {
    Cluster cluster = Cluster.shared();
    String topic = cluster.createTopic(Cluster.unique("large"), PARTITIONS);
    Random random = new Random(1);
    byte[] bytes = new byte[750_000];
    for (int i = 0; i < RECORDS; i++) {
      random.nextBytes(bytes);
      String text = Base64.getEncoder().encodeToString(bytes);
      cluster.send(topic, i % PARTITIONS, null, "{\"text\":\"" + text + "\"}");
    }
    cluster.flush();
    try (Account account = Account.isolated();
        ConnectWorker worker =
            cluster.newWorker().heap("1g").javaOption("-XX:+ExitOnOutOfMemoryError").start()) {
      Map<String, String> config = Cluster.config(account, Cluster.unique("large"), topic);
      config.put("tasks.max", "6");
      try (ConnectWorker.Connector connector = worker.run(config)) {
        connector.await("lag", 0L, () -> cluster.lag(connector.name(), topic));
        assertThat(account.count(topic)).isEqualTo(RECORDS);
      }
    }
  }
}
