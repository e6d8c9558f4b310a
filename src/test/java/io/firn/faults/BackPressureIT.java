package io.firn.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectWorker;
import io.firn.tools.emulator.streaming.Fault;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.MemberDescription;
import org.junit.jupiter.api.Test;

class BackPressureIT {
  private static final int PARTITIONS = 500;
  private static final int RECORDS = 30_000;
  private static final int RECORD_BYTES = 5_000;
  private static final Duration POLL_INTERVAL = Duration.ofSeconds(10);

  @Test
  void aSmallWorkerPausesWhileSnowflakeStallsStaysInItsGroupAndResumes() throws Exception {
    Events events = new Events(Cluster.unique("wide"), PARTITIONS, RECORDS * 2, RECORD_BYTES);
    try (Account account = Account.isolated();
        ConnectWorker worker =
            Cluster.shared()
                .newWorker()
                .heap("512m")
                .javaOption("-XX:+ExitOnOutOfMemoryError")
                .set("consumer.max.poll.interval.ms", "" + POLL_INTERVAL.toMillis())
                .start();
        Trial trial = new Trial(worker, account.settings(), events, Trial.BOTH)) {
      trial.send(PARTITIONS);
      trial.configure(Map.of("tasks.max", "1"));
      for (Trial.Sink sink : trial.sinks) {
        trial.await(sink, "a row from each partition", (long) PARTITIONS, () -> trial.rows(sink));
      }
      List<List<String>> members = trial.sinks.stream().map(BackPressureIT::members).toList();
      long alertsBefore = events.alerts(PARTITIONS).size();

      account.emulator().inject(Fault.of(Fault.Kind.HANG).on(Fault.Call.APPEND));
      trial.send(RECORDS - PARTITIONS);
      Cluster.shared().flush();
      // Alerts do not wait for rows, so they show how far each task has read.
      for (Trial.Sink sink : trial.sinks) {
        trial.await(sink, "reading", true, () -> sink.account().count("alerts") > alertsBefore);
      }
      // The stall must outlast the interval after which a blocked task would lose its place.
      Thread.sleep(POLL_INTERVAL.plusSeconds(2).toMillis());
      for (Trial.Sink sink : trial.sinks) {
        assertThat(trial.rows(sink)).as("rows of " + sink.name()).isEqualTo(PARTITIONS);
        assertThat(sink.account().count("alerts"))
            .as("alerts of " + sink.name())
            .isLessThan(events.alerts(RECORDS).size() / 2);
      }

      account.emulator().inject(Fault.HEAL);
      trial.verify();
      assertThat(trial.sinks.stream().map(BackPressureIT::members).toList()).isEqualTo(members);
      assertThat(account.emulator().streaming().appendsOverLimit()).isZero();
    }
  }

  /** A member that leaves its group comes back under another id. */
  private static List<String> members(Trial.Sink sink) {
    String group = "connect-" + sink.name();
    try {
      return Cluster.shared()
          .admin()
          .describeConsumerGroups(List.of(group))
          .all()
          .get()
          .get(group)
          .members()
          .stream()
          .map(MemberDescription::consumerId)
          .toList();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }
}
