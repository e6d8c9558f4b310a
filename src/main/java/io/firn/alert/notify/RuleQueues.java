package io.firn.alert.notify;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The alerts that one reader has in memory. Each rule's keep their order, and rules take turns, so
 * that neither a storm nor a slow query in one holds up another.
 *
 * <p>An alert that a method returns has been taken: it no longer waits, but counts in every size
 * until it is removed or put back.
 */
final class RuleQueues {
  /** So many alerts that come together are not yet a backlog. */
  private static final int FEW = 5;

  private static final class RuleQueue {
    final TreeSet<PendingAlert> waiting = new TreeSet<>(PendingAlert.JOURNAL_ORDER);

    /** Kept apart, since they neither expire nor make room for others. */
    final TreeSet<PendingAlert> resolutions = new TreeSet<>(PendingAlert.JOURNAL_ORDER);

    int size;
    long bytes;
    boolean hadTurn;

    Set<PendingAlert> placeOf(PendingAlert pending) {
      return pending.paging().resolves() ? resolutions : waiting;
    }

    @Nullable PendingAlert oldest() {
      if (resolutions.isEmpty()) {
        return waiting.isEmpty() ? null : waiting.first();
      }
      return waiting.lower(resolutions.first()) == null ? resolutions.first() : waiting.first();
    }
  }

  /** In the order of their turns. None has a size of 0. */
  private final Map<String, RuleQueue> queues = new LinkedHashMap<>();

  private final Set<PendingAlert> all = new LinkedHashSet<>();
  private long bytes;
  private long resolutionBytes;

  void add(PendingAlert pending) {
    RuleQueue queue = queues.computeIfAbsent(pending.alert().rule(), rule -> new RuleQueue());
    queue.placeOf(pending).add(pending);
    queue.size++;
    queue.bytes += pending.reservedBytes();
    all.add(pending);
    bytes += pending.reservedBytes();
    resolutionBytes += pending.paging().resolves() ? pending.reservedBytes() : 0;
  }

  /** The next that has its context, or null. */
  @Nullable PendingAlert take() {
    return take(false, pending -> true);
  }

  /**
   * The same, passing over each rule whose oldest alert fails the test. A rule that had nothing
   * waiting goes first, so that its alert does not wait for a storm's turn.
   *
   * @param skipsBacklogs whether to pass over the other rules, if they have more than a few alerts
   */
  @Nullable PendingAlert take(boolean skipsBacklogs, Predicate<PendingAlert> test) {
    PendingAlert next = null;
    for (RuleQueue queue : queues.values()) {
      boolean mayTakeTurn = next == null && (!skipsBacklogs || queue.size <= FEW);
      PendingAlert oldest = mayTakeTurn || !queue.hadTurn ? queue.oldest() : null;
      if (oldest != null && oldest.query() == null && test.test(oldest)) {
        next = oldest;
        if (!queue.hadTurn) {
          break;
        }
      }
    }
    if (next != null) {
      RuleQueue queue = requireNonNull(queues.remove(next.alert().rule()));
      queues.put(next.alert().rule(), queue);
      queue.hadTurn = true;
      queue.placeOf(next).remove(next);
    }
    return next;
  }

  List<PendingAlert> takeLoadedBefore(long time) {
    List<PendingAlert> taken = new ArrayList<>();
    for (RuleQueue queue : queues.values()) {
      while (!queue.waiting.isEmpty() && queue.waiting.first().loadedAt() < time) {
        taken.add(queue.waiting.pollFirst());
      }
    }
    return taken;
  }

  /** The newest alert of the rule that uses most memory, or null if none waits. */
  @Nullable PendingAlert takeFromLargest() {
    return queues.values().stream()
        .filter(queue -> !queue.waiting.isEmpty())
        .max(Comparator.comparingLong(queue -> queue.bytes))
        .map(queue -> queue.waiting.pollLast())
        .orElse(null);
  }

  /** Leaves each rule its oldest alerts, up to that many. */
  List<PendingAlert> takeBeyond(int length) {
    List<PendingAlert> taken = new ArrayList<>();
    for (RuleQueue queue : queues.values()) {
      while (queue.waiting.size() > length) {
        taken.add(queue.waiting.pollLast());
      }
    }
    return taken;
  }

  void putBack(PendingAlert pending) {
    requireNonNull(queues.get(pending.alert().rule())).placeOf(pending).add(pending);
  }

  void remove(PendingAlert pending) {
    RuleQueue queue = requireNonNull(queues.get(pending.alert().rule()));
    queue.bytes -= pending.reservedBytes();
    if (--queue.size == 0) {
      queues.remove(pending.alert().rule());
    }
    all.remove(pending);
    bytes -= pending.reservedBytes();
    resolutionBytes -= pending.paging().resolves() ? pending.reservedBytes() : 0;
  }

  /** Those that wait and those that have been taken. */
  Iterable<PendingAlert> all() {
    return all;
  }

  int size() {
    return all.size();
  }

  int size(String rule) {
    RuleQueue queue = queues.get(rule);
    return queue == null ? 0 : queue.size;
  }

  long resolutionBytes() {
    return resolutionBytes;
  }

  long bytes() {
    return bytes;
  }
}
