package io.firn.delivery;

import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/** A partition's figures, which add up into its task's. Any thread may read them. */
final class Counters {
  enum Name {
    ROWS_STORED,
    ROWS_REJECTED,
    ROWS_RESCUED,
    ROWS_SKIPPED_BY_SERVER,
    COLUMNS_ADDED,
    RECOVERIES,
    CHANNEL_TAKEOVERS,
    BUFFERED_BYTES,
    PAUSED_PARTITIONS
  }

  private final AtomicLongArray values = new AtomicLongArray(Name.values().length);
  private final @Nullable Counters task;
  private volatile long waitingSince = Long.MAX_VALUE;

  Counters(@Nullable Counters task) {
    this.task = task;
  }

  @SuppressWarnings("EnumOrdinal")
  void add(Name name, long amount) {
    values.addAndGet(name.ordinal(), amount);
    if (task != null) {
      task.add(name, amount);
    }
  }

  @SuppressWarnings("EnumOrdinal")
  long get(Name name) {
    return values.get(name.ordinal());
  }

  /** When the oldest row that is not yet stored was first read, or Long.MAX_VALUE. */
  void waitingSince(long time) {
    waitingSince = time;
  }

  Map<String, LongSupplier> metrics(LongSupplier clock) {
    Map<String, LongSupplier> metrics = new LinkedHashMap<>();
    for (Name name : Name.values()) {
      metrics.put(name.name().toLowerCase(Locale.ROOT).replace('_', '-'), () -> get(name));
    }
    metrics.put(
        "oldest-uncommitted-row-age-ms",
        () -> {
          long now = clock.getAsLong();
          return now - Math.min(now, waitingSince);
        });
    return metrics;
  }
}
