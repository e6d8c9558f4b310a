package io.firn.alert.detect;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Where the matches of each step of a sequence are in a group's list. */
final class StepIndex {
  private final List<List<Integer>> indexesByStep = new ArrayList<>();

  /** How many of the group's matches it has seen. */
  private int size;

  static boolean meets(WindowMatch match, int step) {
    return (((Long) requireNonNull(match.measure)) & (1L << step)) != 0;
  }

  /** Takes in the matches that were added at the end of the list. */
  void extend(List<WindowMatch> matches) {
    for (; size < matches.size(); size++) {
      long steps = (Long) requireNonNull(matches.get(size).measure);
      for (int step = 0; steps >> step != 0; step++) {
        if (meets(matches.get(size), step)) {
          of(step).add(size);
        }
      }
    }
  }

  /** Lets go of the matches from that index on, before the list changes there. */
  void dropFrom(int index) {
    size = Math.min(size, index);
    for (List<Integer> indexes : indexesByStep) {
      indexes.subList(countBelow(indexes, size), indexes.size()).clear();
    }
  }

  /**
   * The index at which the latest run of all the steps starts, given that it ends with the match at
   * this index, or -1 if there is none. Each match stands for one step only.
   */
  int start(List<Integer> times, int last) {
    int earliest = last + 1;
    for (int step = times.size() - 1; step >= 0; step--) {
      int found = countBelow(of(step), earliest) - times.get(step);
      if (found < 0) {
        return -1;
      }
      earliest = of(step).get(found);
    }
    return earliest;
  }

  /** The index of the step's first match after this index, or -1. */
  int next(int step, int index) {
    int found = countBelow(of(step), index + 1);
    return found < of(step).size() ? of(step).get(found) : -1;
  }

  private List<Integer> of(int step) {
    while (indexesByStep.size() <= step) {
      indexesByStep.add(new ArrayList<>());
    }
    return indexesByStep.get(step);
  }

  private static int countBelow(List<Integer> indexes, int index) {
    int found = Collections.binarySearch(indexes, index);
    return found >= 0 ? found : -found - 1;
  }
}
