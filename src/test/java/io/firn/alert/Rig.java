package io.firn.alert;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.common.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.connect.sink.SinkRecord;

/** The real SMT and engine on one partition, with a table, destinations and a clock to steer. */
final class Rig implements AlertStore, Courier {
  static final long NOON = 1_800_000_000_000L;

  record Sent(String destination, Alert alert, long at) {}

  final List<SinkRecord> log = new ArrayList<>();
  final Map<String, Alert> table = new LinkedHashMap<>();
  final List<List<Alert>> writes = new ArrayList<>();
  final List<Sent> sent = new ArrayList<>();
  final List<Summary> summaries = new ArrayList<>();
  final List<Runnable> jobs = new ArrayList<>();
  final Map<String, Reply> replies = new HashMap<>();
  final AlertSettings settings;
  final RaiseAlerts<SinkRecord> smt = new RaiseAlerts<>();
  Function<List<Object>, List<Map<String, Object>>> database = parameters -> List.of();
  Limits limits;
  Failure tableFailure;
  int queueLimit = 20_000;
  long now = NOON;
  long reads;
  Alerting engine;
  PartitionAlerts partition;

  Rig(String lines) {
    AbstractConfig config = config(lines);
    settings = new AlertSettings(config);
    limits = settings.limits();
    smt.configure(config.originalsWithPrefix("transforms.alerts."));
  }

  /** From lines of {@code rule.setting=value}, {@code @destination.setting=value} or whole keys. */
  static AbstractConfig config(String lines) {
    Map<String, String> all = new LinkedHashMap<>();
    all.put("transforms", "alerts");
    all.put("transforms.alerts.type", RaiseAlerts.class.getName());
    for (String line : lines.lines().filter(text -> !text.isBlank()).toList()) {
      String[] pair = line.strip().split("=", 2);
      if (pair[0].matches("(firn|transforms)\\b.*")) {
        all.put(pair[0], pair[1]);
      } else {
        String list =
            pair[0].startsWith("@") ? AlertSettings.DESTINATIONS : "transforms.alerts.rules";
        String key = pair[0].replace("@", "");
        all.merge(list, key.substring(0, key.indexOf('.')), (a, b) -> a + "," + b);
        all.put(list + "." + key, pair[1]);
      }
    }
    return config(all);
  }

  static AbstractConfig config(Map<String, String> settings) {
    ConfigDef definition = new ConfigDef();
    AlertSettings.define(definition);
    return new AbstractConfig(definition, settings, false);
  }

  static SinkRecord record(long offset, Object key, Object value, Long time) {
    return new SinkRecord("t", 0, null, key, null, value, offset, time, TimestampType.CREATE_TIME);
  }

  /** As after a crash: jobs that had not run never do. */
  Rig start(long doneBelow, String... marks) {
    jobs.clear();
    engine =
        new Engine(settings, limits, "c", this, this, new Desk(jobs::add, () -> now), queueLimit);
    partition = engine.open(new TopicPartition("t", 0), 0, doneBelow, List.of(marks));
    return this;
  }

  void produce(Object key, Object value, long time) {
    log.add(record(log.size(), key, value, time));
  }

  /** One put of at most that many offsets. A null in the log is a gap. */
  void poll(int offsets) {
    long from = partition.position();
    while (from < log.size() && log.get((int) from) == null) {
      from++;
    }
    for (long offset = from; offset < Math.min(log.size(), from + offsets); offset++) {
      if (log.get((int) offset) != null) {
        reads++;
        partition.accept(smt.apply(log.get((int) offset)));
      }
    }
    engine.tick();
  }

  void runJobs() {
    while (!jobs.isEmpty()) {
      jobs.remove(0).run();
    }
  }

  /** Reads to the end of the log, and does all that can be done without time passing. */
  void settle() {
    do {
      poll(500);
      runJobs();
      engine.tick();
    } while (partition.position() < log.size() || !jobs.isEmpty());
  }

  void pass(Duration time) {
    for (long end = now + time.toMillis(); now < end; now += 100) {
      settle();
    }
  }

  long metric(String name) {
    return engine.metrics().get(name).getAsLong();
  }

  List<String> messages() {
    return table.values().stream().map(Alert::message).toList();
  }

  List<Long> sentTo(String destination) {
    return sent.stream()
        .filter(one -> one.destination().equals(destination))
        .map(one -> one.alert().offset())
        .toList();
  }

  @Override
  public void prepare() {
    if (tableFailure != null) {
      throw tableFailure;
    }
  }

  @Override
  public void write(List<Alert> alerts) {
    prepare();
    assertThat(alerts.stream().map(Alert::id).distinct().count()).isEqualTo(alerts.size());
    writes.add(alerts);
    alerts.forEach(alert -> table.putIfAbsent(alert.id(), alert));
  }

  @Override
  public List<Map<String, Object>> query(
      String sql, List<Object> parameters, int maxRows, Duration timeout) {
    return database.apply(parameters);
  }

  @Override
  public Reply send(String destination, Alert alert) {
    Reply reply = replies.getOrDefault(destination, Reply.SENT);
    if (reply.equals(Reply.SENT)) {
      sent.add(new Sent(destination, alert, now));
    }
    return reply;
  }

  @Override
  public Reply send(String destination, Summary summary) {
    Reply reply = replies.getOrDefault(destination, Reply.SENT);
    if (reply.equals(Reply.SENT)) {
      summaries.add(summary);
    }
    return reply;
  }

  @Override
  public void close() {}
}
