package io.firn.alert;

import io.firn.alert.Timeline.Totals;
import java.util.Comparator;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Counts the different values in a trailing window that ends at any time. Each sighting stands for
 * its value until it leaves the window or the value is seen again, whichever comes first. So the
 * count is of the sightings that have begun, less those that have ended.
 */
final class Distinct {
  record Sighting(String value, long time, long offset) {}

  private static final Comparator<Sighting> ORDER =
      Comparator.comparing(Sighting::value)
          .thenComparingLong(Sighting::time)
          .thenComparingLong(Sighting::offset);

  private final TreeSet<Sighting> sightings = new TreeSet<>(ORDER);
  private final Timeline ends = new Timeline();
  private final long window;

  Distinct(long window) {
    this.window = window;
  }

  void add(Sighting sighting) {
    Sighting next = sightings.higher(sighting);
    ends.add(end(sighting, next), sighting.offset(), Totals.ONE);
    relink(sighting, next, sighting);
    sightings.add(sighting);
  }

  void remove(Sighting sighting) {
    Sighting next = sightings.higher(sighting);
    ends.remove(end(sighting, next), sighting.offset());
    relink(sighting, sighting, next);
    sightings.remove(sighting);
  }

  long endedBy(long time) {
    return ends.between(Long.MIN_VALUE, time).count();
  }

  /** The sighting before this one gets another successor. */
  private void relink(Sighting sighting, @Nullable Sighting from, @Nullable Sighting to) {
    Sighting before = sightings.lower(sighting);
    if (before != null && before.value().equals(sighting.value())) {
      ends.remove(end(before, from), before.offset());
      ends.add(end(before, to), before.offset(), Totals.ONE);
    }
  }

  private long end(Sighting sighting, @Nullable Sighting next) {
    long leaves = sighting.time() + window;
    return next != null && next.value().equals(sighting.value())
        ? Math.min(leaves, next.time())
        : leaves;
  }
}
