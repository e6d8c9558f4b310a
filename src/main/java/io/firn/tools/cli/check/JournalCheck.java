package io.firn.tools.cli.check;

import io.firn.alert.journal.Journal;
import io.firn.kafka.JournalInspector;
import io.firn.kafka.KafkaSettings;
import io.firn.tools.cli.shared.WorkerFile;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds what would stop a connector with rules from using its journal. */
final class JournalCheck {

  private final Findings findings;
  private final KafkaSettings settings;
  private final String subject;

  JournalCheck(Findings findings, KafkaSettings settings) {
    this.findings = findings;
    this.settings = settings;
    subject = "journal " + settings.journal();
  }

  /** The worker's settings are as written, or null if there is no worker whose Kafka answers. */
  void run(@Nullable Map<String, String> worker) {
    findings.note(
        subject,
        "Where Kafka has ACLs it needs these, for the logins of the tasks' clients:\n"
            + String.join("\n", JournalInspector.acls(settings)));
    if (worker == null && !settings.hasOwnBrokers()) {
      findings.note(
          subject,
          "Not tried. That needs --worker and an answer from its Kafka, or %s."
              .formatted(KafkaSettings.BOOTSTRAP));
      return;
    }
    findings.attempt(
        subject,
        () -> {
          try (var journal =
              new JournalInspector(settings, worker == null ? null : forClients(worker))) {
            inspect(journal);
          }
        });
  }

  private Map<String, String> forClients(Map<String, String> worker) {
    Map<String, String> resolved = WorkerFile.forClients(worker);
    String policy = worker.get(WorkerFile.POLICY);
    if (policy != null && !resolved.containsKey(WorkerFile.POLICY)) {
      findings.note(WorkerFile.POLICY, "Only the worker has " + policy + ", so it was not asked.");
    }
    return resolved;
  }

  private void inspect(JournalInspector journal) {
    Journal.Topic topic = journal.describe();
    journal.checkAcls();
    if (topic == null) {
      findings.ok(subject, "It will be created.");
      return;
    }
    if (journal.holdsOtherData(topic)) {
      findings.fail(
          subject,
          "It holds records that are not this connector's. Name a new topic in %s."
              .formatted(KafkaSettings.TOPIC));
      return;
    }
    int before = findings.problems();
    journal.sizeProblems().forEach(problem -> findings.fail(subject, problem));
    if (topic.partitions() != settings.partitions()) {
      findings.fail(
          KafkaSettings.PARTITIONS,
          "The journal has %d. Set this to that, or name a new topic in %s."
              .formatted(topic.partitions(), KafkaSettings.TOPIC));
    }
    if (findings.problems() == before) {
      findings.ok(subject, "It exists, and can be read and written.");
    }
  }
}
