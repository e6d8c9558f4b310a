package io.firn.alert.notify;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import java.util.Arrays;

/**
 * The offsets of journal entries, in order, each with a count of alerts. It uses plain arrays,
 * since a long outage of the table leaves millions here.
 */
final class EntryQueue {
  private long[] offsets = new long[0];
  private int[] counts = new int[0];
  private int head;
  private int tail;
  private long alerts;

  void add(long offset, int count) {
    if (tail == offsets.length) {
      resize();
    }
    offsets[tail] = offset;
    counts[tail++] = count;
    alerts += count;
  }

  /** Returns how many alerts the removed entries had. */
  long removeBelow(long offset) {
    long before = alerts;
    while (head < tail && offsets[head] < offset) {
      alerts -= counts[head++];
    }
    if (head > offsets.length / 2) {
      resize();
    }
    return before - alerts;
  }

  private void resize() {
    int size = tail - head;
    int end = head + size + size / 2 + 16;
    offsets = Arrays.copyOfRange(offsets, head, end);
    counts = Arrays.copyOfRange(counts, head, end);
    head = 0;
    tail = size;
  }

  boolean isEmpty() {
    return head == tail;
  }

  long firstOffset() {
    return offsets[head];
  }

  long alerts() {
    return alerts;
  }

  void save(Encoder out) {
    out.number(tail - head);
    for (int i = head; i < tail; i++) {
      out.number(offsets[i] - (i == head ? 0 : offsets[i - 1])).number(counts[i]);
    }
  }

  void restore(Decoder in) {
    long offset = 0;
    for (int left = in.integer(); left > 0; left--) {
      offset += in.number();
      add(offset, in.integer());
    }
  }
}
