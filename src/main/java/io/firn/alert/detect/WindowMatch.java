package io.firn.alert.detect;

import io.firn.alert.expression.Values;
import io.firn.alert.rule.RuleVersion;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the detector remembers of a match. The record itself stays in the journal, and is fetched
 * from there if the match becomes an alert.
 */
final class WindowMatch extends Moment {
  final RuleVersion version;
  final Group group;

  /** Where its entry is. */
  final long journalOffset;

  final @Nullable Object measure;

  /** The fields that {@code having} reads. */
  final List<?> having;

  private Status status;

  /** Whether it may raise an alert. */
  enum Status {
    /** Not yet: the horizon must first pass its arrival by the rule's {@code wait}. */
    WAITING,
    READY,
    /** Never, since release 0.1.0 has judged it. It only fills the windows of other matches. */
    COUNTED_ONLY
  }

  WindowMatch(
      Moment moment,
      RuleVersion version,
      Group group,
      long journalOffset,
      @Nullable Object measure,
      List<?> having,
      Status status) {
    super(moment.time, moment.source, moment.offset, moment.arrival);
    this.version = version;
    this.group = group;
    this.journalOffset = journalOffset;
    this.measure = measure;
    this.having = having;
    this.status = status;
  }

  Status status() {
    return status;
  }

  void stopWaiting() {
    status = Status.READY;
  }

  /** Its heap on a 64-bit JVM, with its place in its group's list and figures. */
  long bytes() {
    return 84
        + (measure == null ? 0 : 48 + 4 * Values.size(measure))
        + (having.isEmpty() ? 0 : 48 + 4 * Values.size(having));
  }
}
