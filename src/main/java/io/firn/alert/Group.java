package io.firn.alert;

import io.firn.alert.Timeline.Totals;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What one rule remembers of one group's records. */
final class Group {
  final String name;

  private final Timeline records = new Timeline();
  private final @Nullable Distinct distinct;
  private final long window;

  /** For each quiet bucket that has had its alert, how many remembered records qualified in it. */
  private final Map<Long, Integer> qualified = new TreeMap<>();

  private int size;

  Group(String name, long window, boolean countsDistinct) {
    this.name = name;
    this.window = window;
    this.distinct = countsDistinct ? new Distinct(window) : null;
  }

  void add(long time, long offset, Totals measure, String value) {
    size++;
    if (window > 0) {
      records.add(time, offset, measure);
    }
    if (distinct != null) {
      distinct.add(new Distinct.Sighting(value, time, offset));
    }
  }

  void remove(long time, long offset, String value) {
    size--;
    records.remove(time, offset);
    if (distinct != null) {
      distinct.remove(new Distinct.Sighting(value, time, offset));
    }
  }

  boolean isEmpty() {
    return size == 0;
  }

  /** Returns whether this is the bucket's first. */
  boolean qualify(long bucket) {
    return qualified.merge(bucket, 1, Integer::sum) == 1;
  }

  /** Returns whether this was the bucket's last. */
  boolean disqualify(long bucket) {
    return qualified.computeIfPresent(bucket, (b, count) -> count == 1 ? null : count - 1) == null;
  }

  /** The window that ends at this time, as expressions see it. */
  Map<String, Object> windowAt(long time) {
    Totals totals = records.between(time - window, time);
    long different =
        distinct == null
            ? 0
            : records.between(Long.MIN_VALUE, time).count() - distinct.endedBy(time);
    return Map.of(
        "count", totals.count(),
        "sum", totals.sum().doubleValue(),
        "min", totals.min(),
        "max", totals.max(),
        "mean", totals.mean(),
        "stddev", totals.stddev(),
        "distinct", different);
  }
}
