package io.firn.tools.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.common.Failure;
import io.firn.tools.sandbox.Build;
import io.firn.tools.sandbox.ConnectApi;
import io.firn.tools.sandbox.Identity;
import io.firn.tools.sandbox.Sandbox;
import io.firn.tools.sandbox.Topics;
import java.io.IOException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.producer.ProducerRecord;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "demo",
    description = "Stream payments into a table and alert on them, in a throw-away sandbox.")
final class DemoCommand implements Callable<Integer> {
  private static final String CONFIG = "connector-configs/alerting.json";
  private static final Duration TIMEOUT = Duration.ofMinutes(2);

  /** One payment is large, and one card is declined three times. */
  private static final List<String> PAYMENTS =
      """
      {"id": 1, "card": "card-17", "amount": 12.50, "status": "paid"}
      {"id": 2, "card": "card-42", "amount": 89.99, "status": "declined"}
      {"id": 3, "card": "card-58", "amount": 2499.95, "status": "paid"}
      {"id": 4, "card": "card-42", "amount": 89.99, "status": "declined"}
      {"id": 5, "card": "card-17", "amount": 7.25, "status": "declined"}
      {"id": 6, "card": "card-42", "amount": 45.10, "status": "declined"}
      """
          .lines()
          .toList();

  private static final String WITH_COUNTRY =
      """
      {"id": 7, "card": "card-58", "amount": 31.75, "status": "paid", "country": "NO"}""";

  @Spec private CommandSpec spec;

  @Override
  public Integer call() throws IOException, InterruptedException, SQLException {
    say("1. Starting a Kafka broker, a Connect worker with Firn, and the Snowflake emulator.");
    try (Sandbox sandbox = Sandbox.throwAway()) {
      sandbox.start(List.of());
      Identity identity = sandbox.identity();
      Map<String, String> config =
          new LinkedHashMap<>(ConnectorFile.read(Build.home().resolve(CONFIG)).written());
      config.putAll(identity.account().settings());
      try (Topics topics = new Topics(identity.bootstrap());
          Connection connection =
              QueryRows.prepare(AccountOption.connect(identity.account().settings()))) {
        new Tour(identity.connect(), config, topics, connection).take();
      }
    }
    say(
        "Done: 7 records became 7 rows and 2 alerts. For a sandbox that stays, run: ./firn sandbox");
    return 0;
  }

  private void say(String text) {
    spec.commandLine().getErr().println(text);
  }

  private final class Tour {
    private final ConnectApi connect;
    private final Map<String, String> config;
    private final Topics topics;
    private final Connection connection;

    Tour(ConnectApi connect, Map<String, String> config, Topics topics, Connection connection) {
      this.connect = connect;
      this.config = config;
      this.topics = topics;
      this.connection = connection;
    }

    void take() throws IOException, InterruptedException, SQLException {
      topics.ensure("payments", 2);
      say(
          "2. POSTing %s, with the sandbox's login, to %s/connectors."
              .formatted(CONFIG, connect.url()));
      connect.create(config);

      say("3. Producing 6 payments. Firn creates the table PAYMENTS, with a column per field:");
      produce(PAYMENTS);
      show(6, "SELECT id, card, amount, status FROM payments ORDER BY id");

      say("4. One payment was large, and one card was declined three times. The table ALERTS:");
      String alerts = "SELECT rule_name, severity, message FROM alerts ORDER BY rule_name";
      show(2, alerts);

      say("5. Producing a payment with a new field. Firn adds the column COUNTRY:");
      produce(List.of(WITH_COUNTRY));
      await(1, "SELECT id FROM payments WHERE country = 'NO'");
      show(7, "SELECT id, card, amount, status, country FROM payments ORDER BY id");
      await(2, alerts);
    }

    private void produce(List<String> records) {
      for (String record : records) {
        byte[] value = record.getBytes(UTF_8);
        topics.send(new ProducerRecord<>("payments", ProduceCommand.key(value, "card"), value));
      }
      topics.flush();
    }

    private void show(int expected, String query)
        throws IOException, InterruptedException, SQLException {
      await(expected, query);
      spec.commandLine().getOut().println();
      try (QueryRows rows = new QueryRows(connection, query)) {
        OutputFormat.TABLE.print(rows, spec.commandLine().getOut());
      }
      spec.commandLine().getOut().println();
    }

    private void await(int expected, String query) throws IOException, InterruptedException {
      long start = System.nanoTime();
      while (true) {
        String found;
        int count = 0;
        try (QueryRows rows = new QueryRows(connection, query)) {
          while (rows.next() != null) {
            count++;
          }
          found = Integer.toString(count);
        } catch (SQLException e) {
          // The table or column may not be there yet.
          found = String.valueOf(e.getMessage());
        }
        if (count == expected) {
          return;
        }
        String trace = connect.failure(Objects.requireNonNull(config.get("name"))).orElse(null);
        if (trace != null) {
          throw Failure.fatal("The connector failed: " + trace);
        }
        if (count > expected || System.nanoTime() - start > TIMEOUT.toNanos()) {
          throw Failure.fatal(
              "Expected %s rows from \"%s\", but got: %s".formatted(expected, query, found));
        }
        Thread.sleep(250);
      }
    }
  }
}
