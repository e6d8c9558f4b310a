package io.firn.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Kafka's own transforms in front of the connector, on a real worker. */
@Tag("behaviour")
class TransformsIT {
  private static final String STOCK = "org.apache.kafka.connect.transforms.";

  @Test
  void renamedAndFilteredRecordsLandOnceAndLagReachesZero() throws Exception {
    try (Job job = new Job("classic")) {
      job.transform("rename", STOCK + "RegexRouter", "regex", ".*", "replacement", "renamed");
      job.transform("drop", STOCK + "Filter", "predicate", "tombstone");
      job.config.put("predicates", "tombstone");
      job.config.put("predicates.tombstone.type", STOCK + "predicates.RecordIsTombstone");
      job.alertWhen("value.id >= 2");
      // The task never hears of the last records, and yet must commit past them.
      job.send(null, "{\"id\": 1}", null, "{\"id\": 2}", null, null);
      job.run();
      job.awaitNoLag();
      assertThat(job.ids("renamed")).containsExactly(1, 2);

      job.connector.stop();
      job.sendIds(3);
      job.send((String) null);
      job.resume();
      job.awaitNoLag();
      assertThat(job.ids("renamed")).containsExactly(1, 2, 3);
      job.awaitAlertedIds(2, 3);
      assertThat(job.account.count(job.topic)).isZero();
    }
  }

  @Test
  void onePartitionRoutedToManyTablesIsNotDoubledWhenTheGroupFallsBehind() throws Exception {
    try (Job job = new Job("high_performance")) {
      job.transform(
          "route",
          STOCK + "TimestampRouter",
          "topic.format",
          "year_${timestamp}",
          "timestamp.format",
          "yyyy");
      job.alertWhen("value.id >= 3");
      for (int id = 0; id < 5; id++) {
        sendIn(job, id % 2 == 0 ? 2020 : 2021, id);
      }
      job.run();
      job.awaitNoLag();

      // As after a crash between Snowflake's commit and Kafka's.
      job.connector.stop();
      job.deleteGroup();
      sendIn(job, 2022, 5);
      sendIn(job, 2020, 6);
      job.resume();
      job.awaitNoLag();
      assertThat(job.ids("year_2020")).containsExactly(0, 2, 4, 6);
      assertThat(job.ids("year_2021")).containsExactly(1, 3);
      assertThat(job.ids("year_2022")).containsExactly(5);
      job.awaitAlertedIds(3, 4, 5, 6);
    }
  }

  private static void sendIn(Job job, int year, int id) {
    long time = Instant.parse(year + "-06-01T00:00:00Z").toEpochMilli();
    byte[] value = ("{\"id\": " + id + "}").getBytes(UTF_8);
    job.cluster.send(new ProducerRecord<>(job.topic, 0, time, null, value));
    job.cluster.flush();
  }
}
