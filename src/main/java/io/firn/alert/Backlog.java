package io.firn.alert;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The letters that wait for one receiver. Each rule's keep their order, and rules take turns, so
 * that neither a storm nor a slow query in one holds up another. Guarded by the desk.
 */
final class Backlog {
  record Item(Letter letter, Debt debt) {
    String rule() {
      return letter.alert.rule();
    }

    /** False once its partition has been closed. */
    boolean owed() {
      return debt.letters.contains(letter);
    }
  }

  private static final class Line {
    final Deque<Item> waiting = new ArrayDeque<>();

    // These include what has been taken and is not yet settled.
    int size;
    long bytes;
  }

  private final Map<String, Line> lines = new LinkedHashMap<>();
  private int size;
  private long bytes;

  void add(Letter letter, Debt debt) {
    Item item = new Item(letter, debt);
    debt.letters.add(letter);
    line(item.rule()).waiting.add(item);
    count(item, 1);
  }

  /** The next that has its context, or null. It must be settled or put back. */
  @Nullable Item take() {
    for (Map.Entry<String, Line> entry : lines.entrySet()) {
      Item head = entry.getValue().waiting.peek();
      if (head != null && head.letter().query == null) {
        lines.put(head.rule(), lines.remove(head.rule()));
        return line(head.rule()).waiting.remove();
      }
    }
    return null;
  }

  /** Takes from the head of each line for as long as the test holds. */
  List<Item> takeWhile(Predicate<Item> test) {
    List<Item> taken = new ArrayList<>();
    for (Line line : lines.values()) {
      while (!line.waiting.isEmpty() && test.test(line.waiting.element())) {
        taken.add(line.waiting.remove());
      }
    }
    return taken;
  }

  void putBack(Item item) {
    if (item.owed()) {
      line(item.rule()).waiting.addFirst(item);
    } else {
      settle(item);
    }
  }

  void settle(Item item) {
    item.debt().letters.remove(item.letter());
    count(item, -1);
  }

  /** Drops what a closed partition has left waiting. */
  void cancel(Debt debt) {
    if (!debt.letters.isEmpty()) {
      debt.letters.clear();
      for (Line line : lines.values()) {
        line.waiting.stream().filter(item -> !item.owed()).forEach(this::settle);
        line.waiting.removeIf(item -> !item.owed());
      }
    }
  }

  int size() {
    return size;
  }

  boolean isUnder(int maxSize, long maxBytes) {
    return size < maxSize && bytes < maxBytes;
  }

  boolean isUnder(String rule, int maxSize, long maxBytes) {
    return line(rule).size < maxSize && line(rule).bytes < maxBytes;
  }

  private Line line(String rule) {
    return lines.computeIfAbsent(rule, name -> new Line());
  }

  private void count(Item item, int sign) {
    Line line = line(item.rule());
    long change = (long) sign * item.letter().bytes;
    line.size += sign;
    line.bytes += change;
    size += sign;
    bytes += change;
  }
}
