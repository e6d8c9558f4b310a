package io.firn.tools.cli.compare;

import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is to be compared.
 *
 * @param from the first instant of the span, if it has a start
 * @param to the first instant after the span, if it has an end
 */
record CompareOptions(
    String left,
    String right,
    List<NestedField> key,
    List<NestedField> ignored,
    @Nullable Instant from,
    @Nullable Instant to) {
  boolean bounded() {
    return from != null || to != null;
  }
}
