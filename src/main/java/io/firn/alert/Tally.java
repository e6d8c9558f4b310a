package io.firn.alert;

import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts what happens to rules on one partition, and logs each kind once per rule and task. */
final class Tally implements Watcher {
  private static final Logger LOG = LoggerFactory.getLogger(Tally.class);

  /** The counters of one partition, or of a whole task. */
  static final class Counts {
    final AtomicLong raised = new AtomicLong();
    final AtomicLong errors = new AtomicLong();
    final AtomicLong late = new AtomicLong();
    final AtomicLong future = new AtomicLong();
    final AtomicLong forgotten = new AtomicLong();

    Map<String, LongSupplier> metrics() {
      Map<String, LongSupplier> metrics = new LinkedHashMap<>();
      metrics.put("alerts-raised", raised::get);
      metrics.put("rule-errors", errors::get);
      metrics.put("window-records-late", late::get);
      metrics.put("window-records-far-future", future::get);
      metrics.put("window-records-forgotten", forgotten::get);
      return metrics;
    }
  }

  final Counts own = new Counts();

  private final TopicPartition partition;
  private final Counts task;
  private final Set<String> logged;
  private final Desk desk;
  private long offset;

  Tally(TopicPartition partition, Counts task, Set<String> logged, Desk desk) {
    this.partition = partition;
    this.task = task;
    this.logged = logged;
    this.desk = desk;
  }

  Tally at(long recordOffset) {
    offset = recordOffset;
    return this;
  }

  void raised(int count) {
    own.raised.addAndGet(count);
    task.raised.addAndGet(count);
  }

  @Override
  public void failed(Rule rule, String error) {
    note(own.errors, task.errors, rule, "rule-errors", error);
  }

  @Override
  public void timed(Rule rule, Instant time) {
    if (Memory.isFarFuture(time, desk.now())) {
      String what = "the record's time is over an hour ahead of this worker's clock";
      note(own.future, task.future, rule, "window-records-far-future", what);
    }
  }

  @Override
  public void late(Rule rule) {
    String what = "the record came later than the rule's lateness allows, so it raises no alert";
    note(own.late, task.late, rule, "window-records-late", what);
  }

  @Override
  public void forgot(Rule rule) {
    String what =
        "it forgot records whose window or bucket was still open, so it may under-count. Unless their times were far ahead of the others, raise firn.alerts.window.max.records, .groups or .offsets, or add partitions";
    note(own.forgotten, task.forgotten, rule, "window-records-forgotten", what);
  }

  private void note(AtomicLong mine, AtomicLong all, Rule rule, String metric, String what) {
    mine.incrementAndGet();
    all.incrementAndGet();
    if (logged.add(rule.name() + " " + metric)) {
      LOG.warn(
          "Rule {} at offset {} of {}: {}. Further cases are only counted, in the metric {}",
          rule.name(),
          offset,
          partition,
          what,
          metric);
    }
  }
}
