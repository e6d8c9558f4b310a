package io.firn.simulation;

import java.util.Collection;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;

/** One schedule's only source of randomness, and the rare paths that it has led to. */
final class Chance {
  final Random random;
  private final Set<Reached> reached = EnumSet.noneOf(Reached.class);

  /** One step in this many is a fault. */
  private final int calm;

  private boolean faulty;

  Chance(int seed) {
    // Neighbouring seeds would start a Random off alike.
    random = new Random(new SplittableRandom(seed).nextLong());
    calm = 20 << below(4);
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  boolean oneIn(int cases) {
    return below(cases) == 0;
  }

  <T> T any(Collection<T> choices) {
    return List.copyOf(choices).get(below(choices.size()));
  }

  void allowFaults(boolean allowed) {
    faulty = allowed;
  }

  boolean faulty() {
    return faulty;
  }

  boolean fault() {
    return faulty && oneIn(calm);
  }

  void reach(Reached path) {
    reached.add(path);
  }

  Set<Reached> reached() {
    return reached;
  }
}
