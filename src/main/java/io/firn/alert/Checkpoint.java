package io.firn.alert;

/**
 * How to rebuild one rule's memory of one partition by reading it again. The four offsets never
 * decrease in the order given.
 *
 * @param clock where reading starts
 * @param fillFrom the oldest record that was remembered on reaching {@code judgeFrom}
 * @param judgeFrom from here the windows are whole, and tell which quiet buckets have had an alert
 * @param at from here the memory is whole, and alerts may be raised
 */
record Checkpoint(EventClock.Anchor clock, long fillFrom, long judgeFrom, long at) {
  static Checkpoint emptyAt(long offset) {
    return new Checkpoint(new EventClock.Anchor(offset, 0, 0), offset, offset, offset);
  }
}
