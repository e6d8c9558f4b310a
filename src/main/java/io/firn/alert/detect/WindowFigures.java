package io.firn.alert.detect;

import static java.util.Objects.requireNonNull;

import io.firn.alert.rule.Measure;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The figures of a run of one group's matches. The run slides from one window to the next, so a
 * match that arrives in order costs one addition and one removal. Sums are exact, which is what
 * lets a value be taken out again.
 */
final class WindowFigures {
  private Set<String> names = Set.of();
  private boolean sums;
  private @Nullable TreeMap<Double, Integer> sorted;
  private @Nullable Map<String, Integer> distinct;
  private int from;
  private int to;
  private long numbers;
  private BigDecimal sum = BigDecimal.ZERO;
  private BigDecimal squares = BigDecimal.ZERO;

  /** Covers the matches from one index up to, but not including, the other. */
  WindowFigures cover(List<WindowMatch> matches, Set<String> wanted, int newFrom, int newTo) {
    boolean overlapsMuch = Math.abs(newFrom - from) + Math.abs(newTo - to) < newTo - newFrom;
    if (from == to || !overlapsMuch || !names.equals(wanted)) {
      clear(wanted, newFrom);
    }
    while (to < newTo) {
      count(matches.get(to++), 1);
    }
    while (from > newFrom) {
      count(matches.get(--from), 1);
    }
    while (from < newFrom) {
      count(matches.get(from++), -1);
    }
    dropFrom(matches, newTo);
    return this;
  }

  private void clear(Set<String> wanted, int index) {
    names = wanted;
    sums = names.contains("sum") || names.contains("mean") || names.contains("stddev");
    sorted = names.contains("min") || names.contains("max") ? new TreeMap<>() : null;
    distinct = names.contains("distinct") ? new HashMap<>() : null;
    from = index;
    to = index;
    numbers = 0;
    sum = BigDecimal.ZERO;
    squares = BigDecimal.ZERO;
  }

  /** How many matches of the run have this one's measure. */
  int countOf(WindowMatch match) {
    return requireNonNull(distinct)
        .getOrDefault(Measure.distinctKey(requireNonNull(match.measure)), 0);
  }

  /** Lets go of the matches from that index on, before the list changes there. */
  void dropFrom(List<WindowMatch> matches, int index) {
    while (to > Math.max(from, index)) {
      count(matches.get(--to), -1);
    }
  }

  private void count(WindowMatch match, int sign) {
    if (distinct != null && match.measure != null) {
      distinct.merge(Measure.distinctKey(match.measure), sign, WindowFigures::sumOrNull);
    }
    // Text is there only if an earlier version of the rule counted distinct values.
    BigDecimal number = sums || sorted != null ? Measure.number(match.measure) : null;
    if (number == null) {
      return;
    }
    numbers += sign;
    if (sorted != null) {
      sorted.merge(number.doubleValue(), sign, WindowFigures::sumOrNull);
    }
    if (sums) {
      BigDecimal signed = sign > 0 ? number : number.negate();
      sum = sum.add(signed);
      squares = squares.add(signed.multiply(number));
    }
  }

  private static @Nullable Integer sumOrNull(int count, int change) {
    return count + change == 0 ? null : count + change;
  }

  /** The window as expressions see it. */
  Map<String, Object> values() {
    Map<String, Object> values = new LinkedHashMap<>();
    for (String name : names) {
      // An empty window has no min, max, mean or stddev, which makes them missing fields.
      if (numbers > 0 || name.equals("count") || name.equals("distinct") || name.equals("sum")) {
        values.put(name, value(name));
      }
    }
    return values;
  }

  private Object value(String name) {
    return switch (name) {
      case "count" -> Long.valueOf(to - from);
      case "distinct" -> Long.valueOf(requireNonNull(distinct).size());
      case "min" -> requireNonNull(sorted).firstKey();
      case "max" -> requireNonNull(sorted).lastKey();
      case "sum" -> sum.doubleValue();
      case "mean" -> sum.divide(BigDecimal.valueOf(numbers), MathContext.DECIMAL128).doubleValue();
      // Of the population, so it is zero for one record.
      case "stddev" ->
          Math.sqrt(
                  squares.multiply(BigDecimal.valueOf(numbers)).subtract(sum.pow(2)).doubleValue())
              / numbers;
      default -> throw new IllegalArgumentException(name);
    };
  }
}
