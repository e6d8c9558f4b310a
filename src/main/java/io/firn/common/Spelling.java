package io.firn.common;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Optional;
import java.util.stream.IntStream;

/** Finds what a misspelled name was meant to be. */
public final class Spelling {
  private Spelling() {}

  /** The nearest candidate, if it is near enough for the word to be a slip of it. */
  public static Optional<String> guess(String word, Collection<String> candidates) {
    int allowed = Math.min(3, Math.max(1, (word.length() + 1) / 3));
    return candidates.stream()
        .filter(other -> Math.abs(other.length() - word.length()) <= allowed)
        .min(Comparator.comparingInt(other -> edits(word, other)))
        .filter(other -> edits(word, other) <= allowed || hasSameLetters(word, other));
  }

  /** Two letters that have changed places are one slip, and two edits. */
  private static boolean hasSameLetters(String word, String other) {
    return Arrays.equals(word.chars().sorted().toArray(), other.chars().sorted().toArray());
  }

  private static int edits(String from, String to) {
    int[] row = IntStream.rangeClosed(0, to.length()).toArray();
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[to.length()];
  }
}
