package io.firn.alert;

import static java.util.Objects.requireNonNull;

import io.firn.alert.Reading.Place;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Alerting on one partition. The live reading only ever moves forward, so nothing is notified
 * twice. Alerts that the table's queue had no room for are raised again, for the table alone, by a
 * {@link CatchUp}.
 */
final class Watch implements PartitionAlerts {
  private static final Logger LOG = LoggerFactory.getLogger(Watch.class);

  /** One rule's way to one destination. */
  private record Route(Notifier notifier, String rule, String tag, Debt debt) {}

  private final Engine engine;
  private final Desk desk;
  private final int generation;
  private final Tally tally;
  private final Debt table;
  private final List<Route> routes = new ArrayList<>();
  private final List<Debt> debts = new ArrayList<>();
  private final Reading live;
  private @Nullable CatchUp catchUp;
  private long weight;

  Watch(Engine engine, TopicPartition partition, int generation, long doneBelow, List<Mark> marks) {
    this.engine = engine;
    this.desk = engine.desk;
    this.generation = generation;
    this.tally = engine.tally(partition);
    table = debt(doneBelow, marks, Mark::written);
    for (Notifier notifier : engine.notifiers) {
      for (Rule rule : notifier.rules) {
        String tag = Ids.tag(notifier.destination.name(), rule.name());
        routes.add(
            new Route(notifier, rule.name(), tag, debt(doneBelow, marks, m -> m.notified(tag))));
      }
    }
    Map<String, Checkpoint> checkpoints = new HashMap<>();
    engine.tags.forEach(
        (rule, tag) ->
            checkpoints.put(
                rule,
                marks.stream()
                    .filter(mark -> mark.checkpoints().containsKey(tag))
                    .map(mark -> mark.checkpoints().get(tag))
                    .max(Comparator.comparingLong(Checkpoint::at))
                    .orElse(Checkpoint.emptyAt(table.from))));
    long first = debts.stream().mapToLong(debt -> debt.from).min().orElseThrow();
    live = engine.readFrom(new Place(first, checkpoints));
  }

  private Debt debt(long doneBelow, List<Mark> marks, ToLongFunction<Mark> paid) {
    Debt debt = new Debt(marks.stream().mapToLong(paid).reduce(doneBelow, Math::max));
    debts.add(debt);
    return debt;
  }

  @Override
  public long position() {
    return catchUp != null && catchUp.reading() ? catchUp.position() : live.position();
  }

  @Override
  public void accept(SinkRecord record) {
    // Before anything else, so that a failure leaves the mark as it was.
    weigh(live.bytes() + (catchUp == null ? 0 : catchUp.bytes()));
    List<Match> matches = Match.takeFrom(record);
    long offset = record.originalKafkaOffset();
    if (catchUp != null && catchUp.reading()) {
      acceptAgain(catchUp, record, matches);
    }
    if (offset < live.position()) {
      return;
    }
    Watcher watcher = offset >= table.from ? tally.at(offset) : Watcher.NONE;
    if (matches.isEmpty()) {
      live.accept(record, matches, watcher);
      return;
    }
    Place place = live.place();
    List<Raised> raised = live.accept(record, matches, watcher);
    if (raised.isEmpty()) {
      return;
    }
    synchronized (desk) {
      boolean owed = offset >= table.from;
      if (owed) {
        tally.raised(raised.size());
        if (catchUp == null && !engine.writer.hasRoom()) {
          catchUp = new CatchUp(engine.readFrom(place), offset);
          engine.behind.add(this);
        }
        if (catchUp != null) {
          catchUp.shed(offset, raised.size());
        }
      }
      for (Raised alert : raised) {
        post(alert, record, place, owed && catchUp == null, routes, watcher);
      }
    }
  }

  private void weigh(long bytes) {
    long change = bytes - weight;
    weight = bytes;
    engine.limits.heap().change(change);
  }

  private void acceptAgain(CatchUp behind, SinkRecord record, List<Match> matches) {
    long offset = record.originalKafkaOffset();
    synchronized (desk) {
      if (behind.wants(offset)) {
        if (!matches.isEmpty() && !engine.writer.hasRoom()) {
          behind.rest(desk.now());
          return;
        }
        Place place = matches.isEmpty() ? null : behind.place();
        for (Raised alert : behind.accept(record, matches)) {
          post(alert, record, requireNonNull(place), true, List.of(), Watcher.NONE);
        }
      }
      if (behind.endsWith(offset)) {
        if (behind.owed() > 0) {
          LOG.error(
              "{} alerts on {} will never reach the alerts table: Kafka deleted their records while it was unavailable. Keep the topic for longer than any outage",
              behind.owed(),
              record.originalTopic() + "-" + record.originalKafkaPartition());
        }
        catchUp = null;
        engine.behind.remove(this);
      }
    }
  }

  private void post(
      Raised raised,
      SinkRecord record,
      Place place,
      boolean toTable,
      List<Route> offered,
      Watcher watcher) {
    String rule = raised.rule().name();
    List<Route> takers = new ArrayList<>();
    for (Route route : offered) {
      if (route.rule().equals(rule) && record.originalKafkaOffset() >= route.debt().from) {
        if (route.notifier().hasRoom(rule)) {
          takers.add(route);
        } else {
          route.notifier().holdBack(rule);
        }
      }
    }
    if (toTable || !takers.isEmpty()) {
      Letter letter = engine.letter(raised, generation, record, place, watcher);
      takers.forEach(route -> route.notifier().backlog.add(letter, route.debt()));
      if (toTable) {
        engine.writer.backlog.add(letter, table);
      }
    }
  }

  /** The table's queue has room again. */
  void fetchShed(long now) {
    if (catchUp != null) {
      catchUp.wake(now);
    }
  }

  @Override
  public String mark() {
    Place place = catchUp == null ? live.place() : catchUp.place();
    synchronized (desk) {
      for (Debt debt : debts) {
        Letter oldest = debt.oldest();
        if (oldest != null && oldest.place.offset() <= place.offset()) {
          place = oldest.place;
        }
      }
      long written = table.paidUpTo(catchUp == null ? live.position() : catchUp.firstOwed());
      long notified =
          routes.stream().mapToLong(r -> r.debt().paidUpTo(live.position())).max().orElse(written);
      Map<String, Long> behind = new HashMap<>();
      for (Route route : routes) {
        long paid = route.debt().paidUpTo(live.position());
        if (paid < notified) {
          behind.put(route.tag(), paid);
        }
      }
      Map<String, Checkpoint> checkpoints = new HashMap<>();
      place.checkpoints().forEach((rule, c) -> checkpoints.put(engine.tags.get(rule), c));
      return new Mark(written, notified, behind, checkpoints).text();
    }
  }

  @Override
  public long firstPending() {
    long first = catchUp == null ? Long.MAX_VALUE : catchUp.firstOwed();
    synchronized (desk) {
      for (Debt debt : debts) {
        first = Math.min(first, debt.paidUpTo(Long.MAX_VALUE));
      }
    }
    return first;
  }

  /** Under the desk's monitor. */
  long shed() {
    return catchUp == null ? 0 : catchUp.owed();
  }

  @Override
  public Map<String, LongSupplier> metrics() {
    Map<String, LongSupplier> metrics = tally.own.metrics();
    metrics.put("alerts-pending", engine.guarded(() -> table.letters.size() + shed()));
    return metrics;
  }

  @Override
  public void close() {
    weigh(0);
    synchronized (desk) {
      engine.behind.remove(this);
      engine.writer.backlog.cancel(table);
      routes.forEach(route -> route.notifier().backlog.cancel(route.debt()));
    }
  }
}
