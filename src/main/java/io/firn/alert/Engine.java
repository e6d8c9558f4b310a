package io.firn.alert;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.firn.common.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/** One task's alerting: what its partitions share. */
final class Engine implements Alerting {
  private static final int QUEUE_LIMIT = 20_000;

  /** Work that is further off than this can wait for an idle task's next put. */
  private static final long SOON_MILLIS = 1_000;

  final Desk desk;
  final Limits limits;
  final TableWriter writer;
  final List<Notifier> notifiers = new ArrayList<>();

  /** The tag of each rule that has a memory, by its name. */
  final Map<String, String> tags = new HashMap<>();

  /** The partitions that have shed alerts. */
  final Set<Watch> behind = new LinkedHashSet<>();

  private final List<Rule> rules;

  private final String connector;
  private final AlertStore store;
  private final Contexts contexts;
  private final Tally.Counts counts = new Tally.Counts();
  private final Set<String> logged = new HashSet<>();
  private @Nullable ExecutorService threads;

  /** From the end of a drain until the next tick, so that a mark taken then has no doubt in it. */
  private boolean holdNotifications;

  private boolean closed;

  Engine(
      AlertSettings settings,
      Limits limits,
      String connector,
      AlertStore store,
      Courier courier,
      Desk desk,
      int queueLimit) {
    this.rules = settings.rules();
    this.limits = limits;
    this.connector = connector;
    this.store = store;
    this.desk = desk;
    writer = new TableWriter(store, desk, queueLimit);
    contexts = new Contexts(store, desk);
    for (Destination destination : settings.destinations()) {
      notifiers.add(new Notifier(destination, rules, connector, courier, desk));
    }
    notifiers.removeIf(notifier -> notifier.rules.isEmpty());
    rules.stream().filter(Rule::stateful).forEach(r -> tags.put(r.name(), Ids.tag(r.name())));
    desk.afterEachJob(this::pump);
  }

  static Engine onThreads(AlertSettings settings, String connector, AlertStore store) {
    // The writer, the queries and each destination bound their own jobs, and so these threads.
    String name = "firn-alerts-" + connector.replace("%", "%%") + "-%d";
    ExecutorService threads =
        Executors.newCachedThreadPool(
            new ThreadFactoryBuilder().setNameFormat(name).setDaemon(true).build());
    Desk desk = new Desk(threads, System::currentTimeMillis);
    Courier courier = new HttpCourier(settings.destinations());
    Engine engine =
        new Engine(settings, settings.limits(), connector, store, courier, desk, QUEUE_LIMIT);
    engine.threads = threads;
    return engine;
  }

  @Override
  public PartitionAlerts open(
      TopicPartition partition, int generation, long doneBelow, List<String> marks) {
    return new Watch(
        this, partition, generation, doneBelow, marks.stream().map(Mark::parse).toList());
  }

  Reading readFrom(Reading.Place place) {
    return new Reading(rules, limits, place);
  }

  Tally tally(TopicPartition partition) {
    return new Tally(partition, counts, logged, desk);
  }

  /** Builds the alert, and asks for its context. */
  Letter letter(
      Raised raised, int generation, SinkRecord record, Reading.Place place, Watcher watcher) {
    Alert alert = raised.alert(connector, generation, record, desk.now(), watcher);
    ContextQuery query = raised.rule().context();
    try {
      Letter letter =
          new Letter(
              alert, place, query, query == null ? List.of() : query.bind(record, raised.window()));
      contexts.add(letter);
      return letter;
    } catch (RuleError e) {
      Letter letter = new Letter(alert, place, query, List.of());
      contexts.fail(letter, e.getMessage());
      return letter;
    }
  }

  @Override
  public boolean stateful() {
    return !tags.isEmpty();
  }

  @Override
  public boolean notifies() {
    return !notifiers.isEmpty();
  }

  @Override
  public void tick() {
    Failure fatal = desk.fatal();
    if (fatal != null) {
      throw fatal;
    }
    synchronized (desk) {
      holdNotifications = false;
      pump();
      if (!behind.isEmpty() && writer.hasPlentyOfRoom()) {
        long now = desk.now();
        behind.forEach(watch -> watch.fetchShed(now));
      }
    }
  }

  private void pump() {
    if (closed) {
      return;
    }
    long now = desk.now();
    contexts.pump(now);
    if (!holdNotifications) {
      notifiers.forEach(notifier -> notifier.pump(now));
    }
    writer.pump(now);
  }

  @Override
  public boolean busy() {
    synchronized (desk) {
      return worksBy(desk.now() + SOON_MILLIS) || (!behind.isEmpty() && writer.hasPlentyOfRoom());
    }
  }

  private boolean worksBy(long time) {
    return writer.worksBy(time) || notifiers.stream().anyMatch(notifier -> notifier.worksBy(time));
  }

  /** The last third of the time starts no notification, so that none is left in the air. */
  @Override
  public void drain(Duration limit) {
    long start = System.nanoTime();
    synchronized (desk) {
      long end = desk.now() + limit.toMillis();
      holdNotifications = false;
      notifiers.forEach(Notifier::summariseNow);
      pumpWhile(() -> worksBy(end), start + limit.toNanos() / 3 * 2);
      holdNotifications = true;
      pumpWhile(
          () -> writer.worksBy(end) || notifiers.stream().anyMatch(Notifier::running),
          start + limit.toNanos());
    }
  }

  private void pumpWhile(BooleanSupplier working, long deadlineNanos) {
    pump();
    try {
      while (working.getAsBoolean() && deadlineNanos - System.nanoTime() > 0) {
        MILLISECONDS.timedWait(desk, 10);
        pump();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  @Override
  public Map<String, LongSupplier> metrics() {
    Map<String, LongSupplier> metrics = counts.metrics();
    metrics.put(
        "alerts-pending",
        guarded(() -> writer.backlog.size() + behind.stream().mapToLong(Watch::shed).sum()));
    metrics.put("alerts-written", desk.written::get);
    metrics.put("alert-write-failures", desk.writeFailures::get);
    metrics.put("context-failures", desk.contextFailures::get);
    metrics.put(
        "notifications-pending",
        guarded(() -> notifiers.stream().mapToLong(notifier -> notifier.backlog.size()).sum()));
    metrics.put("notifications-sent", desk.sent::get);
    metrics.put("notifications-held-back", desk.heldBack::get);
    metrics.put("notification-failures", desk.sendFailures::get);
    return metrics;
  }

  LongSupplier guarded(LongSupplier figure) {
    return () -> {
      synchronized (desk) {
        return figure.getAsLong();
      }
    };
  }

  @Override
  public void close() {
    synchronized (desk) {
      closed = true;
      notifiers.forEach(Notifier::close);
    }
    if (threads != null) {
      threads.shutdownNow();
    }
    store.close();
  }
}
