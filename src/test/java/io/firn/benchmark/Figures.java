package io.firn.benchmark;

import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;

/** Measurements of one thing, in rising order. */
record Figures(List<Double> sorted) {
  static <T> Figures of(Collection<T> items, ToDoubleFunction<T> figure) {
    return new Figures(items.stream().mapToDouble(figure).sorted().boxed().toList());
  }

  /** By nearest rank. */
  double percentile(int percent) {
    return sorted.get(Math.max(0, (sorted.size() * percent + 99) / 100 - 1));
  }

  double median() {
    return percentile(50);
  }

  /** The median and, if there are several figures, their range. */
  String spread(int decimals) {
    String range =
        " (%s–%s)".formatted(text(percentile(0), decimals), text(percentile(100), decimals));
    return text(median(), decimals) + (sorted.size() > 1 ? range : "");
  }

  static String text(double figure, int decimals) {
    return String.format(Locale.ROOT, "%,." + decimals + "f", figure);
  }
}
