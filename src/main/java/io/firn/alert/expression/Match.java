package io.firn.alert.expression;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * What the SMT tells the task about one rule and one record. It travels as a header's value, and is
 * known by its class, which no producer's bytes can become.
 *
 * @param error why the rule could not be evaluated, or null if it matched
 */
public record Match(String rule, @Nullable String error) {
  public static final String HEADER = "firn.alert";

  /** Removes the SMT's headers, and leaves a producer's header of the same name. */
  public static List<Match> takeFrom(SinkRecord record) {
    if (record.headers().isEmpty()) {
      return List.of();
    }
    List<Match> matches = new ArrayList<>();
    for (Iterator<Header> headers = record.headers().iterator(); headers.hasNext(); ) {
      if (headers.next().value() instanceof Match match) {
        matches.add(match);
        headers.remove();
      }
    }
    return matches;
  }
}
