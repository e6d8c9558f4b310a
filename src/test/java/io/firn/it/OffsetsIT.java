package io.firn.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Await;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.NewTopic;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Positions that change under a connector on a real worker. */
@Tag("behaviour")
class OffsetsIT {
  @Test
  void aRecreatedTopicFailsTheTaskAndTheNamedRemedyLoadsAllOfIt() throws Exception {
    try (Job job = new Job("classic")) {
      job.alertWhen("value.id % 10 == 1");
      job.sendIds(0, 1, 2, 3, 4);
      job.run();
      job.awaitNoLag();

      job.cluster.admin().deleteTopics(List.of(job.topic)).all().get();
      Await.until(
          "the topic to be recreated",
          () -> {
            job.cluster
                .admin()
                .createTopics(List.of(new NewTopic(job.topic, 1, (short) 1)))
                .all()
                .get();
            return true;
          });
      job.sendIds(10, 11);
      assertThat(job.connector.awaitFailure())
          .contains("recreated", job.topic + ":1", "firn.generation");
      assertThat(job.ids(job.topic)).containsExactly(0, 1, 2, 3, 4);

      job.config.put("firn.generation", job.topic + ":1");
      job.run();
      Await.until("the task to restart", () -> job.connector.api().failure(job.name).isEmpty());
      job.awaitNoLag();
      assertThat(job.ids(job.topic)).containsExactly(0, 1, 2, 3, 4, 10, 11);
      // Both are at offset 1, of different generations.
      job.awaitAlertedIds(1, 11);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "high_performance"})
  void connectsEndpointsMoveThePositionBackwardsForwardsAndToTheStart(String service)
      throws Exception {
    try (Job job = new Job(service)) {
      job.alertWhen("value.id % 10 == 2");
      job.sendIds(0, 1, 2, 3);
      job.run();
      job.awaitNoLag();

      job.connector.stop();
      moveTo(job, 2);
      resume(job);
      assertThat(job.ids(job.topic)).containsExactly(0, 1, 2, 2, 3, 3);

      job.connector.stop();
      job.sendIds(4, 5, 6);
      moveTo(job, 6);
      resume(job);
      assertThat(job.ids(job.topic)).containsExactly(0, 1, 2, 2, 3, 3, 6);

      job.connector.stop();
      job.account.execute("DELETE FROM " + job.topic);
      job.connector.call("DELETE", "/offsets", null).ok();
      resume(job);
      assertThat(job.ids(job.topic)).containsExactly(0, 1, 2, 3, 4, 5, 6);
      // A second alert for 2 would come before this one.
      job.sendIds(12);
      job.awaitAlertedIds(2, 12);
    }
  }

  private static void moveTo(Job job, long offset) {
    Map<String, Object> entry =
        Map.of(
            "partition", Map.of("kafka_topic", job.topic, "kafka_partition", 0),
            "offset", Map.of("kafka_offset", offset));
    job.connector.call("PATCH", "/offsets", Map.of("offsets", List.of(entry))).ok();
  }

  private static void resume(Job job) {
    job.resume();
    job.awaitNoLag();
  }
}
