package io.firn.alert;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What one partition owes to one receiver: to the table, or to one destination for one rule.
 * Guarded by the desk.
 */
final class Debt {
  /** Nothing was owed below this offset when the partition was opened. */
  final long from;

  /** In the order of their offsets. */
  final Set<Letter> letters = new LinkedHashSet<>();

  Debt(long from) {
    this.from = from;
  }

  @Nullable Letter oldest() {
    return letters.isEmpty() ? null : letters.iterator().next();
  }

  /** The offset below which nothing is owed, given that records have been read up to that one. */
  long paidUpTo(long read) {
    Letter oldest = oldest();
    return oldest == null ? Math.max(from, read) : oldest.alert.offset();
  }
}
