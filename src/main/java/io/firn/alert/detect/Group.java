package io.firn.alert.detect;

import io.firn.alert.rule.RuleVersion;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One rule's matches and alerts for one group, each in the order of {@link Moment}. */
final class Group {
  /** A window with fewer matches is added up afresh each time, so small groups stay small. */
  private static final int KEEP_FIGURES_FROM = 16;

  final String key;

  private final ArrayList<WindowMatch> matches = new ArrayList<>(1);
  private List<Moment> alerts = List.of();

  /** The matches from this index on came out of order, and have yet to be merged in. */
  private int sorted;

  private @Nullable WindowFigures figures;

  Group(String key) {
    this.key = key;
  }

  void add(WindowMatch match) {
    if (sorted == matches.size()
        && (sorted == 0 || Moment.ORDER.compare(matches.get(sorted - 1), match) <= 0)) {
      sorted++;
    }
    matches.add(match);
  }

  /** In order. The indexes that the other methods take are into this list. */
  List<WindowMatch> matches() {
    if (sorted < matches.size()) {
      long earliest = Collections.min(matches.subList(sorted, matches.size()), Moment.ORDER).time;
      int changesAt = Moment.firstAfter(matches.subList(0, sorted), earliest - 1);
      if (figures != null) {
        figures.dropFrom(matches, changesAt);
      }
      matches.subList(changesAt, matches.size()).sort(Moment.ORDER);
      sorted = matches.size();
    }
    return matches;
  }

  /**
   * The figures of all the windows that end at the matches from one index to another, both
   * included, taken together. With one index, that is the match's own window.
   */
  Map<String, Object> window(RuleVersion version, int first, int last) {
    int from =
        Moment.firstAfter(matches, matches.get(first).time - Moment.micros(version.window()));
    int to = last + 1;
    if (version.figures().size() == 1) {
      return Map.of("count", (long) (to - from));
    }
    WindowFigures run =
        figures != null && figures.canSlideTo(version.figures(), from, to)
            ? figures
            : new WindowFigures(version.figures());
    run.slideTo(matches, from, to);
    figures = to - from >= KEEP_FIGURES_FROM ? run : null;
    return run.values();
  }

  List<Moment> alerts() {
    return alerts;
  }

  /** Returns false if it had that alert already. */
  boolean addAlert(Moment alert) {
    int index = Collections.binarySearch(alerts, alert, Moment.ORDER);
    if (index < 0) {
      alerts = alerts.isEmpty() ? new ArrayList<>(1) : alerts;
      alerts.add(-index - 1, alert);
    }
    return index < 0;
  }

  /** Whether one alert is less than {@code quiet} from both times, and so from all between. */
  boolean isQuiet(long firstTime, long lastTime, long quietMillis) {
    long quiet = Moment.micros(quietMillis);
    int index = Moment.firstAfter(alerts, lastTime - quiet);
    return index < alerts.size() && alerts.get(index).time < firstTime + quiet;
  }

  /** Whether a match is at most {@code quiet} from the time. */
  boolean hasMatchNear(long time, long quietMillis) {
    long quiet = Moment.micros(quietMillis);
    int index = Moment.firstAfter(matches(), time - quiet - 1);
    return index < matches.size() && matches.get(index).time <= time + quiet;
  }

  /** Removes the matches first, so the test for an alert sees only those that stay. */
  void remove(Predicate<WindowMatch> match, Predicate<Moment> alert) {
    if (matches().removeIf(match)) {
      matches.trimToSize();
      sorted = matches.size();
      figures = null;
    }
    if (!alerts.isEmpty()) {
      alerts.removeIf(alert);
    }
  }

  boolean isEmpty() {
    return matches.isEmpty() && alerts.isEmpty();
  }
}
