package io.firn.alert.owner;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.Entry;

/**
 * Tells which of the owners' entries count, as the journal is read in order. A claim voids all that
 * earlier owners write after it. Say task 0 claimed at offset 10 and froze, and task 1 claimed at
 * 50. An alert that task 0 writes at 60 has the epoch 10, and nobody delivers it.
 */
final class Fence {
  private long epoch = Entry.NO_EPOCH;
  private long sequence;

  /** Whether the entry counts. Kinds that any task may write always do. */
  boolean admit(long offset, Entry entry) {
    if (entry.kind() == Entry.Kind.CLAIM) {
      epoch = offset;
      sequence = 0;
    } else if (entry.epoch() != Entry.NO_EPOCH) {
      if (entry.epoch() < epoch || (entry.epoch() == epoch && entry.sequence() <= sequence)) {
        return false;
      }
      epoch = entry.epoch();
      sequence = entry.sequence();
    }
    return true;
  }

  long epoch() {
    return epoch;
  }

  void save(Encoder out) {
    out.number(epoch).number(sequence);
  }

  void restore(Decoder in) {
    epoch = in.number();
    sequence = in.number();
  }
}
