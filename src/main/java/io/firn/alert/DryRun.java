package io.firn.alert;

import io.firn.alert.journal.Alert;
import io.firn.alert.notify.Payloads;
import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;

/** The task's own rule code over one partition's records, with nothing written, asked or sent. */
public final class DryRun {
  /** What became of one rule. */
  public record Outcome(String rule, long matches, long alerts, long errors, List<String> notes) {}

  public DryRun(AlertSettings settings, String connector) {}

  public List<Alert> accept(SinkRecord record, String place) {
    throw new UnsupportedOperationException("Rules need the journal, which is not wired in yet.");
  }

  public static String json(Alert alert) {
    return Payloads.whole(alert).toString();
  }

  public List<Outcome> outcomes() {
    return List.of();
  }
}
