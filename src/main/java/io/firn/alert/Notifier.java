package io.firn.alert;

import io.firn.alert.Courier.Reply;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Sends to one destination, one request at a time and at its pace. A notification that finds its
 * rule's line full, waits too long or is refused is held back: it becomes a number in a summary,
 * and no longer keeps memory or an offset. Guarded by the desk.
 */
final class Notifier {
  private static final Logger LOG = LoggerFactory.getLogger(Notifier.class);
  private static final long MAX_WAIT_MILLIS = Duration.ofMinutes(15).toMillis();
  private static final long FIRST_SUMMARY_MILLIS = 5_000;
  private static final long SUMMARY_MILLIS = 60_000;
  private static final long MAX_QUEUED_BYTES = 32 << 20;

  final Destination destination;
  final List<Rule> rules;
  final Backlog backlog = new Backlog();

  private final String connector;
  private final Courier courier;
  private final Desk desk;
  private final Map<String, Long> heldBack = new TreeMap<>();
  private long heldSince;
  private long summaryDueAt = Long.MIN_VALUE;
  private boolean running;
  private int failures;
  private long dueAt = Long.MIN_VALUE;

  /** When the requests made so far would end, had they been evenly spaced. */
  private long pacedUntil = Long.MIN_VALUE;

  Notifier(Destination destination, List<Rule> all, String connector, Courier courier, Desk desk) {
    this.destination = destination;
    this.rules = all.stream().filter(destination::gets).toList();
    this.connector = connector;
    this.courier = courier;
    this.desk = desk;
  }

  boolean hasRoom(String rule) {
    return backlog.isUnder(rule, destination.type().backlog, MAX_QUEUED_BYTES / rules.size());
  }

  void holdBack(String rule) {
    if (heldBack.isEmpty()) {
      heldSince = desk.now();
      summaryDueAt = Math.max(summaryDueAt, heldSince + FIRST_SUMMARY_MILLIS);
      LOG.warn("Notifications to {} are being held back, and will be summarised", name());
    }
    heldBack.merge(rule, 1L, Long::sum);
    desk.heldBack.incrementAndGet();
  }

  void summariseNow() {
    summaryDueAt = Long.MIN_VALUE;
  }

  boolean running() {
    return running;
  }

  /** Whether it is sending, or will be by that time. */
  boolean worksBy(long time) {
    return running || (dueAt <= time && (backlog.size() > 0 || summaryIsDue(time)));
  }

  void pump(long now) {
    if (backlog.size() > 0) {
      backlog.takeWhile(item -> item.letter().age(now) > MAX_WAIT_MILLIS).forEach(this::giveUp);
    }
    if (running || now < dueAt) {
      return;
    }
    if (summaryIsDue(now)) {
      sendSummary(now);
      return;
    }
    Backlog.Item item = backlog.take();
    if (item != null) {
      Alert alert = item.letter().alert;
      send(
          () -> courier.send(name(), alert),
          kind -> {
            switch (kind) {
              case SENT -> backlog.settle(item);
              case TRY_LATER -> backlog.putBack(item);
              case REFUSED -> giveUp(item);
            }
          });
    }
  }

  private boolean summaryIsDue(long time) {
    return !heldBack.isEmpty() && summaryDueAt <= time;
  }

  private void giveUp(Backlog.Item item) {
    if (item.owed()) {
      holdBack(item.rule());
    }
    backlog.settle(item);
  }

  private void sendSummary(long now) {
    Map<String, Long> counts = new TreeMap<>(heldBack);
    int severity = 0;
    for (Rule rule : rules) {
      if (counts.containsKey(rule.name())) {
        severity = Math.max(severity, Rule.SEVERITIES.indexOf(rule.severity()));
      }
    }
    var summary =
        new Courier.Summary(
            Ids.hash(connector, name(), heldSince, counts),
            connector,
            Rule.SEVERITIES.get(severity),
            Instant.ofEpochMilli(heldSince),
            counts);
    summaryDueAt = now + SUMMARY_MILLIS;
    send(
        () -> courier.send(name(), summary),
        kind -> {
          if (kind == Reply.Kind.SENT) {
            counts.forEach((rule, count) -> heldBack.merge(rule, -count, Long::sum));
            heldBack.values().removeIf(count -> count == 0);
            heldSince = now;
          }
        });
  }

  private void send(Supplier<Reply> attempt, Consumer<Reply.Kind> then) {
    running = true;
    desk.start(
        () -> {
          Reply reply = replyTo(attempt);
          return () -> {
            running = false;
            schedule(reply);
            then.accept(reply.kind());
          };
        });
  }

  private static Reply replyTo(Supplier<Reply> attempt) {
    try {
      return attempt.get();
    } catch (RuntimeException e) {
      // Its message might quote the URL.
      return Reply.tryLater(e.getClass().getSimpleName());
    }
  }

  private void schedule(Reply reply) {
    long now = desk.now();
    Destination.Type type = destination.type();
    pacedUntil = Math.max(pacedUntil, now) + type.intervalMillis;
    dueAt = pacedUntil - (type.burst - 1) * type.intervalMillis;
    if (reply.kind() == Reply.Kind.SENT) {
      failures = 0;
      desk.sent.incrementAndGet();
      return;
    }
    desk.sendFailures.incrementAndGet();
    long asked = Math.min(reply.delay().toMillis(), MAX_WAIT_MILLIS);
    dueAt = Math.max(dueAt, now + Math.max(asked, Desk.backoffMillis(++failures)));
    LOG.warn(
        "Destination {} {}: {}",
        name(),
        reply.kind() == Reply.Kind.REFUSED
            ? "refused a notification. Check its URL and key"
            : "cannot be notified now, and will be tried again",
        reply.reason());
  }

  void close() {
    if (!heldBack.isEmpty()) {
      LOG.warn("Destination {} was never told of these alerts, by rule: {}", name(), heldBack);
    }
  }

  private String name() {
    return destination.name();
  }
}
