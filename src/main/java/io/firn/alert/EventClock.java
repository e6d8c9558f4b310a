package io.firn.alert;

import java.util.Arrays;

/**
 * A partition's event time: the median time of its latest block of records. A few stray times
 * cannot move a median. A leap forward, which would make records late, must also last for many
 * blocks before it is believed, and if it was wrong even then, the next block undoes it.
 */
final class EventClock {
  /**
   * The clock's whole state at the start of a block. Reading on from there reproduces it.
   *
   * @param ahead how many blocks in a row have leapt ahead of the time
   */
  record Anchor(long offset, long time, long ahead) {}

  private final Limits limits;
  private final long leap;
  private final long[] block;
  private int size;
  private Anchor anchor;

  EventClock(Anchor start, long leap, Limits limits) {
    this.anchor = start;
    this.leap = leap;
    this.limits = limits;
    this.block = new long[limits.block()];
  }

  long time() {
    return anchor.time();
  }

  /** Where to start reading to have this clock on reaching that offset, which is the next one. */
  Anchor anchor(long offset) {
    return size > 0 ? anchor : new Anchor(offset, anchor.time(), anchor.ahead());
  }

  /**
   * Comes before each record, and ends the block if that is due.
   *
   * @return whether the time was set
   */
  boolean reach(long offset) {
    if (size == 0 || (size < block.length && offset - anchor.offset() <= limits.linger())) {
      return false;
    }
    Arrays.sort(block, 0, size);
    long median = block[(size - 1) / 2];
    size = 0;
    boolean believed = median <= time() + leap || anchor.ahead() + 1 >= limits.patience();
    anchor =
        believed ? new Anchor(offset, median, 0) : new Anchor(offset, time(), anchor.ahead() + 1);
    return believed;
  }

  void add(long offset, long time) {
    anchor = anchor(offset);
    block[size++] = time;
  }
}
