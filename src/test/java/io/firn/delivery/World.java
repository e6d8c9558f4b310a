package io.firn.delivery;

import io.firn.alert.Alerting;
import io.firn.alert.journal.Alert;
import io.firn.alert.notify.AlertStore;
import io.firn.alert.notify.NotificationSender;
import io.firn.common.Failure;
import io.firn.row.ColumnType;
import io.firn.row.TableName;
import io.firn.schema.Column;
import io.firn.schema.Layout;
import io.firn.schema.TableShape;
import io.firn.testing.ConnectLoop;
import io.firn.testing.Log;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** All that surrounds a task, on one thread and one clock: Kafka, Snowflake and a webhook. */
final class World {
  static final Duration FLUSH_LAG = Duration.ofSeconds(2);

  final Log log = new Log();
  final ModelSnowflake snowflake = new ModelSnowflake();
  final Map<String, Alert> alertRows = new HashMap<>();
  final List<Alert> notifications = new ArrayList<>();

  /** The ids of the records that the dead-letter queue has acknowledged. */
  final List<String> deadLetters = new ArrayList<>();

  final Random random;
  Scenario scenario;
  long now = 1_700_000_000_000L;
  boolean warehouseDown;

  World(Scenario scenario, Random random) {
    this.scenario = scenario;
    this.random = random;
  }

  /** A table whose declared column N refuses text that is not a number. */
  TableName createTable(String name, boolean evolvable) {
    TableName table = new TableName(null, name);
    List<Column> columns =
        List.of(
            column("ID", ColumnType.Kind.VARCHAR, 100), column("N", ColumnType.Kind.NUMBER, 38));
    snowflake.create(new TableShape(table, columns, evolvable));
    return table;
  }

  static Column column(String name, ColumnType.Kind kind, int size) {
    return new Column(name, new ColumnType(kind, size, 0), true, false, "");
  }

  static String id(String topic, int partition, long offset) {
    return topic + "-" + partition + "@" + offset;
  }

  /** Appends a record with these fields and an id that tells where it is. */
  void produce(TopicPartition partition, String key, Map<String, Object> fields) {
    Map<String, Object> value = new HashMap<>(fields);
    value.put("id", id(partition.topic(), partition.partition(), log.end(partition)));
    log.append(partition.topic(), partition.partition(), key, value);
  }

  List<String> rowIds() {
    return snowflake.rows.values().stream()
        .flatMap(List::stream)
        .map(row -> (String) row.get("ID"))
        .toList();
  }

  /** A task with its worker's loop. Dropping it unclosed is a crash. */
  final class Task extends SinkTask {
    final SteppedIoThreads workers = new SteppedIoThreads(random, () -> now);
    final ConnectLoop loop = new ConnectLoop(log, this, Map.of());

    /** Reports that the dead-letter queue has yet to answer. */
    final List<CompletableFuture<Void>> reports = new ArrayList<>();

    private final Receivers receivers = new Receivers();
    private final Alerting alerting = Alerting.NONE;
    private Delivery delivery;

    Task(Collection<TopicPartition> partitions) {
      loop.transform = scenario::transform;
      loop.reporter =
          (record, error) -> {
            CompletableFuture<Void> report = new CompletableFuture<>();
            reports.add(report);
            String id =
                id(
                    record.originalTopic(),
                    record.originalKafkaPartition(),
                    record.originalKafkaOffset());
            return report.thenRun(() -> deadLetters.add(id));
          };
      loop.start(partitions);
    }

    /** Lets everything run smoothly for that long. */
    void run(Duration time) {
      for (long end = now + time.toMillis(); now < end; ) {
        turn();
      }
    }

    void turn() {
      loop.step();
      reports.forEach(report -> report.complete(null));
      reports.clear();
      workers.runAll();
      snowflake.commitAll();
      loop.commit();
      now += 250;
    }

    @Override
    public String version() {
      return "simulated";
    }

    @Override
    public void start(Map<String, String> settings) {
      DeliveryDependencies sink =
          new DeliveryDependencies(
              scenario.delivery,
              FLUSH_LAG,
              scenario,
              Layout.of(scenario.rows),
              snowflake,
              snowflake,
              alerting);
      delivery = new Delivery(sink, context, "sim", "0", workers);
    }

    @Override
    public void open(Collection<TopicPartition> partitions) {
      delivery.open(partitions);
    }

    @Override
    public void put(Collection<SinkRecord> records) {
      delivery.put(records);
    }

    @Override
    public Map<TopicPartition, OffsetAndMetadata> preCommit(
        Map<TopicPartition, OffsetAndMetadata> consumed) {
      return delivery.preCommit(consumed);
    }

    @Override
    public void close(Collection<TopicPartition> partitions) {
      delivery.close(partitions);
    }

    @Override
    public void stop() {
      delivery.stop();
      if (alerting != null) {
        alerting.close();
      }
    }
  }

  private final class Receivers implements AlertStore, NotificationSender {
    @Override
    public void prepare() {
      snowflake.network.run();
    }

    @Override
    public void write(List<Alert> alerts) {
      snowflake.network.run();
      if (warehouseDown) {
        throw Failure.tryLater("no warehouse");
      }
      // As MERGE does, this inserts both of two equal ids in one batch.
      Map<String, Alert> before = Map.copyOf(alertRows);
      for (Alert alert : alerts) {
        if (!before.containsKey(alert.id())) {
          alertRows.put(
              alertRows.containsKey(alert.id()) ? alert.id() + " again" : alert.id(), alert);
        }
      }
      snowflake.network.run();
    }

    @Override
    public List<Map<String, Object>> query(
        String sql, List<Object> parameters, int maxRows, Duration timeout) {
      throw new AssertionError("No rule has a context");
    }

    @Override
    public Reply send(String destination, Alert alert) {
      snowflake.network.run();
      notifications.add(alert);
      snowflake.network.run();
      return Reply.SENT;
    }

    @Override
    public Reply send(String destination, Summary summary) {
      throw new AssertionError("Nothing waits long enough to be held back");
    }

    @Override
    public void close() {}
  }
}
