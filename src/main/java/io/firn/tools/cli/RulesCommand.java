package io.firn.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.alert.AlertSettings;
import io.firn.alert.DryRun;
import io.firn.alert.journal.Alert;
import io.firn.common.Failure;
import io.firn.common.SettingsReader;
import io.firn.tools.cli.shared.ConnectorFile;
import io.firn.tools.cli.shared.OutputFormat;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.errors.ConnectException;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;

@Command(
    name = "rules",
    description = "Show the alerts that some records would raise. Needs no broker or account.")
final class RulesCommand implements Callable<Integer> {
  @Spec private CommandSpec spec;

  @Option(
      names = "--key",
      paramLabel = "FIELD",
      description = "The top-level JSON field whose value, as text, is each record's key.")
  private @Nullable String field;

  @Option(
      names = "--topic",
      paramLabel = "TOPIC",
      description = "The records' topic (default: the connector's first).")
  private @Nullable String topic;

  @Option(
      names = "--format",
      paramLabel = "table|json",
      description = "With json, each alert is an object and the counts go to standard error.")
  private OutputFormat format = OutputFormat.TABLE;

  @Parameters(index = "0", paramLabel = "CONNECTOR.json", description = "Holds the rules.")
  private Path connector;

  @Parameters(
      index = "1",
      paramLabel = "FILE",
      description = "One record per line; - is standard input.")
  private Path file;

  private final long startedAt = System.currentTimeMillis();
  private long keyed;

  @Override
  public Integer call() throws IOException {
    Map<String, String> settings = settings();
    AlertSettings alerts = SettingsReader.read(settings, AlertSettings::withoutDestinations);
    if (!alerts.hasRules()) {
      throw Failure.fatal(connector + " has no rules. docs/alerts.md shows how to write them.");
    }
    RecordPipeline pipeline = new RecordPipeline(settings);
    String from = topic != null ? topic : settings.getOrDefault("topics", "").split(",", -1)[0];
    long offset = 0;
    try (InputLines lines = new InputLines(file);
        DryRun run = new DryRun(alerts, settings.getOrDefault("name", ""), this::print)) {
      for (byte[] line = lines.next(); line != null; line = lines.next()) {
        SinkRecord record;
        try {
          record = pipeline.transform(record(pipeline, from.strip(), line, offset++));
        } catch (ConnectException e) {
          throw Failure.fatal(lines.place() + ": " + e.getMessage());
        }
        if (record != null) {
          run.accept(record, lines.place());
        }
      }
      summarise(run.finish(), offset);
    }
    return 0;
  }

  /** Without the login or the destinations, whose secrets need not be on this machine. */
  private Map<String, String> settings() {
    Map<String, String> settings =
        ConnectorFile.read(connector).resolved(key -> key.matches("(transforms|predicates).*"));
    settings
        .keySet()
        .removeIf(
            key -> key.startsWith(AlertSettings.DESTINATIONS) || key.equals(AlertSettings.TABLE));
    return settings;
  }

  private SinkRecord record(RecordPipeline pipeline, String from, byte[] line, long offset) {
    byte[] key = field == null ? null : ProduceCommand.key(line, field);
    keyed += key == null ? 0 : 1;
    SchemaAndValue value = pipeline.convert(from, line);
    return new SinkRecord(
        from,
        0,
        Schema.OPTIONAL_STRING_SCHEMA,
        key == null ? null : new String(key, UTF_8),
        value.schema(),
        value.value(),
        offset,
        startedAt,
        TimestampType.CREATE_TIME);
  }

  private void print(Alert alert, String place) {
    String line =
        "%s: %s [%s] %s".formatted(place, alert.rule(), alert.severity(), alert.message());
    spec.commandLine()
        .getOut()
        .println(format == OutputFormat.JSON ? DryRun.json(alert) : OutputFormat.cell(line));
  }

  private void summarise(List<DryRun.Outcome> outcomes, long records) {
    PrintWriter out =
        format == OutputFormat.JSON ? spec.commandLine().getErr() : spec.commandLine().getOut();
    out.println("Records: " + records);
    boolean keysWanted = false;
    for (DryRun.Outcome rule : outcomes) {
      out.printf(
          "%s: matches %s, alerts %s, errors %s%n",
          rule.rule(), rule.matches(), rule.alerts(), rule.errors());
      for (String note : rule.notes()) {
        out.println("  " + OutputFormat.cell(note));
        keysWanted |= note.startsWith("No record had key");
      }
    }
    if (field == null ? keysWanted : keyed < records) {
      out.println(
          field == null
              ? "Lines have no key unless --key FIELD names one."
              : "Records with no '%s' to be their key: %s".formatted(field, records - keyed));
    }
  }
}
