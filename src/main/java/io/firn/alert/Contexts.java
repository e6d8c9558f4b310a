package io.firn.alert;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Runs context queries. The timeout counts from when the alert was raised and is kept here, so
 * neither a queue nor a hung connection makes an alert wait longer. Guarded by the desk.
 */
final class Contexts {
  private static final Logger LOG = LoggerFactory.getLogger(Contexts.class);
  private static final int MAX_RUNNING = 4;

  private final AlertStore store;
  private final Desk desk;

  /** By rule, so that each line is in the order of its deadlines. The lines take turns. */
  private final Map<String, Deque<Letter>> waiting = new LinkedHashMap<>();

  private final List<Letter> running = new ArrayList<>();
  private final Set<String> logged = new HashSet<>();

  Contexts(AlertStore store, Desk desk) {
    this.store = store;
    this.desk = desk;
  }

  void add(Letter letter) {
    if (letter.query != null) {
      waiting.computeIfAbsent(letter.alert.rule(), rule -> new ArrayDeque<>()).add(letter);
    }
  }

  void pump(long now) {
    running.forEach(letter -> expire(letter, now));
    for (Deque<Letter> line : waiting.values()) {
      while (!line.isEmpty() && expire(line.element(), now)) {
        line.remove();
      }
    }
    waiting.values().removeIf(Deque::isEmpty);
    while (running.size() < MAX_RUNNING && !waiting.isEmpty()) {
      String rule = waiting.keySet().iterator().next();
      Deque<Letter> line = Objects.requireNonNull(waiting.remove(rule));
      run(line.remove(), now);
      if (!line.isEmpty()) {
        waiting.put(rule, line);
      }
    }
  }

  private boolean expire(Letter letter, long now) {
    ContextQuery query = letter.query;
    if (query != null && letter.age(now) >= query.timeout().toMillis()) {
      fail(letter, "no answer within " + query.timeout().toMillis() + " ms");
    }
    return letter.query == null;
  }

  private void run(Letter letter, long now) {
    ContextQuery query = letter.query;
    if (query == null) {
      return;
    }
    Duration left = query.timeout().minusMillis(letter.age(now));
    running.add(letter);
    desk.start(
        () -> {
          Runnable outcome = ask(letter, query, left);
          return () -> {
            running.remove(letter);
            outcome.run();
          };
        });
  }

  private Runnable ask(Letter letter, ContextQuery query, Duration left) {
    try {
      String rows = Json.rows(store.query(query.sql(), letter.parameters, query.maxRows(), left));
      return () -> letter.answer(rows);
    } catch (RuntimeException e) {
      return () -> fail(letter, String.valueOf(e.getMessage()));
    }
  }

  void fail(Letter letter, String reason) {
    if (letter.query == null) {
      return;
    }
    letter.answer(Json.error(reason));
    desk.contextFailures.incrementAndGet();
    if (logged.add(letter.alert.rule())) {
      LOG.warn(
          "The context.sql of rule {} failed, so its alert goes out with the error as its context. Further failures are only counted: {}",
          letter.alert.rule(),
          reason);
    }
  }
}
