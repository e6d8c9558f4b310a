package io.firn.alert.detect;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiConsumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Counts what becomes of a task's rules, and logs each rule's first error. Thread-safe. */
public final class RuleMetrics {
  private static final Logger LOG = LoggerFactory.getLogger(RuleMetrics.class);

  private final BiConsumer<String, String> onError;
  private final AtomicLong raised = new AtomicLong();
  private final AtomicLong errors = new AtomicLong();
  private final AtomicLong forgotten = new AtomicLong();

  public RuleMetrics() {
    Set<String> logged = ConcurrentHashMap.newKeySet();
    onError =
        (rule, error) -> {
          if (logged.add(rule)) {
            LOG.warn(
                "Rule {}: {}. Further errors are only counted, in the metric rule-errors",
                rule,
                error);
          }
        };
  }

  /** Gives each error, with its rule's name, to the caller and not to the log. */
  public RuleMetrics(BiConsumer<String, String> onError) {
    this.onError = onError;
  }

  public void failed(String rule, String error) {
    errors.incrementAndGet();
    onError.accept(rule, error);
  }

  void raised() {
    raised.incrementAndGet();
  }

  void forgot(long matches) {
    forgotten.addAndGet(matches);
  }

  public Map<String, LongSupplier> metrics() {
    return Map.of(
        "alerts-raised", raised::get,
        "rule-errors", errors::get,
        "window-records-forgotten", forgotten::get);
  }
}
