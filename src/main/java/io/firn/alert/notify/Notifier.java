package io.firn.alert.notify;

import io.firn.alert.destination.Destination;
import io.firn.alert.destination.NotificationSender;
import io.firn.alert.destination.NotificationSender.Reply;
import io.firn.alert.destination.NotificationSender.Summary;
import io.firn.alert.journal.Alert;
import io.firn.alert.journal.RaisedAlert;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Sends one task's notifications to one destination, one request at a time and at its pace. */
final class Notifier {
  private static final Logger LOG = LoggerFactory.getLogger(Notifier.class);

  /** The other destinations are told after so many failures in a row, over so long a time. */
  private static final int FAILURES_TO_REPORT = 3;

  private static final long FAILING_MILLIS = 60_000;
  private static final long REMINDER_MILLIS = Duration.ofDays(1).toMillis();

  private final Destination destination;
  private final String connector;
  private final NotificationSender sender;
  private final AlertJobs jobs;

  /** One for each partition, in the order of their turns. */
  private final List<DestinationReader> readers = new ArrayList<>();

  private @Nullable DestinationReader sendingFor;
  private int failuresInARow;
  private long reportDueAt;
  private boolean hasReport;
  private long dueAt = Long.MIN_VALUE;

  /**
   * A quarter of the burst is kept for rules that have only a few alerts waiting, so that their
   * pages need not wait for the pace. A rule with a backlog may send from this time on.
   */
  private long backlogDueAt = Long.MIN_VALUE;

  /** When the requests made so far would end, had they been evenly spaced. */
  private long pacedUntil = Long.MIN_VALUE;

  private long sent;
  private long failures;
  private String lastError = "";

  Notifier(Destination destination, String connector, NotificationSender sender, AlertJobs jobs) {
    this.destination = destination;
    this.connector = connector;
    this.sender = sender;
    this.jobs = jobs;
  }

  Destination.Type type() {
    return destination.type();
  }

  void add(DestinationReader reader) {
    readers.add(reader);
  }

  void remove(DestinationReader reader) {
    readers.remove(reader);
  }

  long sent() {
    return sent;
  }

  long failures() {
    return failures;
  }

  /** Why the last attempt failed, or null if it did not. */
  @Nullable String lastError() {
    return failuresInARow > 0 ? lastError : null;
  }

  /** A sentence if the destination keeps failing: once, and then daily while that lasts. */
  @Nullable String takeReport() {
    boolean due = hasReport && failuresInARow > 0;
    hasReport = false;
    return due
        ? "Destination %s has taken none of the last %d notifications, so no one is told of alerts there. Check its settings, and try them with firn check --notify. The last answer: %s"
            .formatted(destination.name(), failuresInARow, lastError)
        : null;
  }

  boolean isSendingFor(DestinationReader reader) {
    return reader.equals(sendingFor);
  }

  /** Whether it is sending for that reader, or will be by that time. */
  boolean sendsBy(DestinationReader reader, long time) {
    return isSendingFor(reader) || (dueAt <= time && reader.sendsBy(time));
  }

  void startDue(long now) {
    for (int left = readers.size(); left > 0 && sendingFor == null && dueAt <= now; left--) {
      DestinationReader reader = readers.get(0);
      Collections.rotate(readers, -1);
      if (reader.sendsBy(now)) {
        sendNext(reader, now);
      }
    }
  }

  private void sendNext(DestinationReader reader, long now) {
    HeldBackCounts counts = reader.takeSummary(now);
    if (counts != null) {
      Summary summary = counts.summary(connector, destination.name());
      send(
          reader,
          () -> sender.send(destination.name(), summary),
          kind -> {
            if (kind == Reply.Kind.SENT) {
              reader.summarySent(counts, now);
            }
          });
      return;
    }
    PendingAlert pending = reader.take(now < backlogDueAt);
    if (pending != null) {
      Alert alert = pending.alert();
      send(
          reader,
          () -> sender.send(destination.name(), alert, pending.paging()),
          kind -> {
            switch (kind) {
              case SENT -> reader.sent(pending);
              case TRY_LATER -> reader.loaded().putBack(pending);
              case REFUSED -> reader.refused(pending);
            }
          });
      return;
    }
    List<RaisedAlert> firing = reader.takeFiring(now);
    if (!firing.isEmpty()) {
      send(reader, () -> sender.keepFiring(destination.name(), firing), kind -> {});
    }
  }

  private void send(DestinationReader reader, Supplier<Reply> attempt, Consumer<Reply.Kind> then) {
    sendingFor = reader;
    jobs.start(
        () -> {
          Reply reply = replyTo(attempt);
          return () -> {
            sendingFor = null;
            schedule(reply);
            if (readers.contains(reader)) {
              then.accept(reply.kind());
            }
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
    long now = jobs.now();
    Destination.Type type = destination.type();
    pacedUntil = Math.max(pacedUntil, now) + type.intervalMillis;
    dueAt = pacedUntil - (type.burst - 1) * type.intervalMillis;
    backlogDueAt = type.burst < 4 ? Long.MIN_VALUE : dueAt + type.burst / 4 * type.intervalMillis;
    if (reply.kind() == Reply.Kind.SENT) {
      failuresInARow = 0;
      sent++;
      return;
    }
    failures++;
    lastError = reply.reason();
    if (failuresInARow == 0) {
      reportDueAt = now + FAILING_MILLIS;
    } else if (failuresInARow + 1 >= FAILURES_TO_REPORT && now >= reportDueAt) {
      reportDueAt = now + REMINDER_MILLIS;
      hasReport = true;
    }
    long asked = Math.min(reply.delay().toMillis(), DestinationReader.MAX_WAIT_MILLIS);
    dueAt = Math.max(dueAt, now + Math.max(asked, AlertJobs.BACKOFF.millis(++failuresInARow)));
    LOG.warn(
        "Destination {} {}: {}",
        destination.name(),
        reply.kind() == Reply.Kind.REFUSED
            ? "refused a notification. Check its URL and key"
            : "cannot be notified now, and will be tried again",
        reply.reason());
  }
}
