package io.firn.tools.cli.copy;

import io.firn.row.Names;
import io.firn.row.TableName;
import java.io.PrintWriter;

/** What a run did, and the two counts that check it. */
final class CopyResult {
  private final TableName target;
  private final Position end;
  private final long sent;
  private final long inSource;
  private final long inTarget;
  private final boolean rescued;

  /**
   * @param inSource the source's rows up to the end position
   */
  CopyResult(
      TableName target, Position end, long sent, long inSource, long inTarget, boolean rescued) {
    this.target = target;
    this.end = end;
    this.sent = sent;
    this.inSource = inSource;
    this.inTarget = inTarget;
    this.rescued = rescued;
  }

  /** Returns whether the counts agree. */
  boolean print(PrintWriter out, PrintWriter err) {
    out.println(
        "Copied %s new rows from %s to %s, which now has %s. The source has %s up to %s."
            .formatted(sent, end.source(), target, inTarget, inSource, end));
    if (rescued) {
      err.println(
          "Some values did not fit their columns, as a zero date does not. They are in %s."
              .formatted(Names.RESCUED));
    }
    if (inSource > end.rows()) {
      err.println(
          "firn: %s row(s) were committed to the source behind the cursor, and have not been copied."
              .formatted(inSource - end.rows()));
    } else if (inSource < end.rows()) {
      err.println(
          "firn: %s row(s) were deleted from the source, or changed their cursor, after they were copied."
              .formatted(end.rows() - inSource));
    }
    if (inTarget != end.rows()) {
      err.println(
          "firn: %s rows were copied in all, but %s has %s."
              .formatted(end.rows(), target, inTarget));
    }
    boolean agree = inSource == end.rows() && inTarget == end.rows();
    if (!agree) {
      err.println(
          "For an exact copy, drop %s and run this again. To follow every change, use firn.cdc=debezium."
              .formatted(target));
    }
    return agree;
  }
}
