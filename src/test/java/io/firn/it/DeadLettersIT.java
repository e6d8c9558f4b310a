package io.firn.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Await;
import io.firn.testing.Cluster;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bad records on a real worker. */
@Tag("behaviour")
class DeadLettersIT {
  private static final String MISFIT = "{\"id\":   \"seven\"}";
  private static final String NOT_JSON = "{\"id\": ";

  @ParameterizedTest
  @ValueSource(strings = {"classic", "high_performance"})
  void aBadRecordStopsTheTaskUntilItHasSomewhereToGo(String service) throws Exception {
    try (Job job = new Job(service)) {
      job.account.execute("CREATE TABLE " + job.topic + " (id NUMBER)");
      job.send("{\"id\": 1}", MISFIT, "{\"id\": 2}");
      job.run();
      assertThat(job.connector.awaitFailure())
          .contains(job.topic, "partition 0", "offset 1", "NUMBER")
          .containsPattern("(?i)\\bid\\b");

      job.config.put("errors.tolerance", "all");
      assertThat(job.connector.call("PUT", "/config", job.config).text())
          .contains("invalid", "errors.deadletterqueue.topic.name");

      String deadLetters = Cluster.unique("dead");
      job.config.put("errors.deadletterqueue.topic.name", deadLetters);
      job.config.put("errors.deadletterqueue.topic.replication.factor", "1");
      job.config.put("errors.deadletterqueue.context.headers.enable", "true");
      job.send(NOT_JSON, "{\"id\": 3}", MISFIT);
      job.run();
      Await.until("the task to restart", () -> job.connector.api().failure(job.name).isEmpty());
      job.awaitNoLag();

      assertThat(job.ids(job.topic)).containsExactly(1, 2, 3);
      job.connector.await(
          "dead letters by offset",
          Map.of("1", MISFIT, "3", NOT_JSON, "5", MISFIT),
          () -> {
            Map<String, String> letters = new HashMap<>();
            for (var letter : job.cluster.read(deadLetters)) {
              byte[] offset = letter.headers().lastHeader("__connect.errors.offset").value();
              letters.put(new String(offset, UTF_8), new String(letter.value(), UTF_8));
            }
            return letters;
          });
    }
  }
}
