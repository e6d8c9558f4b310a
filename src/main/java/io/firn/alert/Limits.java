package io.firn.alert;

/**
 * What bounds one rule's memory on one partition. The numbers count records or offsets, and none
 * depends on the wall clock, so a replay meets them at the same places.
 *
 * @param span how many offsets back a record is remembered
 * @param block how many records set the event clock each time
 * @param patience for how many blocks a leap of the event clock must last before it is believed
 * @param linger for how many offsets an unfinished block, or a far-future record, is kept
 * @param heap what all rules on all partitions share
 */
record Limits(int records, int groups, long span, int block, int patience, long linger, Heap heap) {
  static Limits of(int records, int groups, long span) {
    return new Limits(records, groups, span, 32, 32, 100_000, Heap.WORKER);
  }
}
