package io.firn.it;

import io.firn.alert.StandIns;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Rules that change between two runs of a connector. */
@Tag("behaviour")
class RuleEditsIT {
  private int sent;

  @Test
  void aLoweredThresholdKeepsTheWindow() throws Exception {
    try (Job job = new Job("classic")) {
      countFailures(job, "brute", 10);
      fail(job, "ada", 6);
      job.run();
      job.awaitNoLag();

      job.connector.stop();
      job.config.put("transforms.alerts.rules.brute.having", "window.count >= 5");
      job.run();
      job.resume();
      fail(job, "ada", 50);
      fail(job, "last", 5);
      job.awaitAlerts(List.of("brute: ada 7", "brute: last 5"));
    }
  }

  @Test
  void anOffsetResetRepeatsNothingWhileANewRuleJudgesTheHistory() throws Exception {
    try (Job job = new Job("high_performance")) {
      StandIns siem = job.webhook("siem");
      countFailures(job, "brute", 5);
      job.rule("root", "when", "key == 'root'", "message", "root: {{ value.id }}");
      fail(job, "root", 1);
      fail(job, "ada", 5);
      fail(job, "bob", 3);
      job.run();
      job.awaitNotifications(siem, List.of("root: 0", "brute: ada 5"));
      job.awaitNoLag();

      job.connector.stop();
      countFailures(job, "added", 3);
      job.run();
      job.connector.call("DELETE", "/offsets", null).ok();
      job.resume();
      // Counted twice, the three failures from before would have raised an alert already.
      fail(job, "bob", 2);
      fail(job, "root", 1);
      List<String> all =
          List.of(
              "root: 0",
              "brute: ada 5",
              "added: ada 3",
              "added: bob 3",
              "brute: bob 5",
              "root: 11");
      job.awaitAlerts(all);
      job.awaitNotifications(siem, all);
      job.awaitAlertedIds(0, 3, 5, 8, 10, 11);
    }
  }

  private static void countFailures(Job job, String rule, int threshold) {
    job.rule(
        rule,
        "when",
        "value.failed",
        "window",
        "10m",
        "having",
        "window.count >= " + threshold,
        "quiet",
        "1h",
        "message",
        rule + ": {{ key }} {{ window.count }}");
  }

  private void fail(Job job, String user, int times) {
    for (int i = 0; i < times; i++) {
      job.cluster.send(job.topic, 0, user, "{\"id\": " + sent++ + ", \"failed\": true}");
    }
    job.cluster.flush();
  }
}
