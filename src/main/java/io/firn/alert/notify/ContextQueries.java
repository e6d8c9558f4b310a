package io.firn.alert.notify;

import static java.util.Objects.requireNonNull;

import io.firn.alert.journal.AlertJson;
import io.firn.alert.journal.RaisedAlert.Query;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs one task's context queries. The timeout counts from when the alert was loaded and is kept
 * here, so neither a queue nor a hung connection makes an alert wait longer.
 */
final class ContextQueries {
  private static final Logger LOG = LoggerFactory.getLogger(ContextQueries.class);
  private static final int MAX_RUNNING = 4;

  /** Alerts of one rule and timeout reach their deadlines in the order of their loading. */
  private record QueueKey(String rule, Duration timeout) {}

  private final AlertStore store;
  private final AlertJobs jobs;

  /** The queues take turns, and none is empty. */
  private final Map<QueueKey, Set<PendingAlert>> waiting = new LinkedHashMap<>();

  private final List<PendingAlert> running = new ArrayList<>();
  private final Set<String> loggedRules = new HashSet<>();
  private long failures;

  ContextQueries(AlertStore store, AlertJobs jobs) {
    this.store = store;
    this.jobs = jobs;
  }

  long failures() {
    return failures;
  }

  void add(PendingAlert pending) {
    Query query = pending.query();
    if (query == null) {
      return;
    }
    if (query.error() != null) {
      fail(pending, query.error());
    } else {
      QueueKey key = new QueueKey(pending.alert().rule(), query.timeout());
      waiting.computeIfAbsent(key, unused -> new LinkedHashSet<>()).add(pending);
    }
  }

  /** Lets go of an alert that no reader owes any longer. */
  void cancel(PendingAlert pending) {
    waiting.values().removeIf(queue -> queue.remove(pending) && queue.isEmpty());
  }

  void startDue(long now) {
    running.forEach(pending -> expire(pending, now));
    for (Set<PendingAlert> queue : waiting.values()) {
      for (var oldest = queue.iterator(); oldest.hasNext() && expire(oldest.next(), now); ) {
        oldest.remove();
      }
    }
    waiting.values().removeIf(Set::isEmpty);
    for (QueueKey key = nextQueue(); key != null; key = nextQueue()) {
      Set<PendingAlert> queue = requireNonNull(waiting.remove(key));
      PendingAlert pending = queue.iterator().next();
      queue.remove(pending);
      if (!queue.isEmpty()) {
        waiting.put(key, queue);
      }
      run(pending, now);
    }
  }

  /** No rule gets every slot, so that its slow query cannot hold up another rule's alert. */
  private @Nullable QueueKey nextQueue() {
    if (running.size() < MAX_RUNNING) {
      for (QueueKey key : waiting.keySet()) {
        long ofRule = running.stream().filter(p -> p.alert().rule().equals(key.rule())).count();
        if (ofRule < MAX_RUNNING - 1) {
          return key;
        }
      }
    }
    return null;
  }

  /** Returns whether the alert has stopped waiting. */
  private boolean expire(PendingAlert pending, long now) {
    Query query = pending.query();
    if (query != null && now - pending.loadedAt() >= query.timeout().toMillis()) {
      fail(pending, "no answer within " + query.timeout().toMillis() + " ms");
    }
    return pending.query() == null;
  }

  private void run(PendingAlert pending, long now) {
    Query query = requireNonNull(pending.query());
    Duration left = query.timeout().minusMillis(now - pending.loadedAt());
    running.add(pending);
    jobs.start(
        () -> {
          Runnable outcome = ask(pending, query, left);
          return () -> {
            running.remove(pending);
            outcome.run();
          };
        });
  }

  private Runnable ask(PendingAlert pending, Query query, Duration left) {
    try {
      String rows =
          AlertJson.rows(store.query(query.sql(), query.parameters(), query.maxRows(), left));
      return () -> pending.setContext(rows);
    } catch (RuntimeException e) {
      return () -> fail(pending, String.valueOf(e.getMessage()));
    }
  }

  private void fail(PendingAlert pending, String reason) {
    if (pending.query() == null) {
      return;
    }
    pending.setContext(AlertJson.error(reason));
    failures++;
    if (loggedRules.add(pending.alert().rule())) {
      LOG.warn(
          "The context.sql of rule {} failed, so its alert goes out with the error as its context. Further failures are only counted: {}",
          pending.alert().rule(),
          reason);
    }
  }
}
