package io.firn.alert.owner;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;

/**
 * The body of an entry of the kind SNAPSHOT. A snapshot counts only if all of its parts are there.
 *
 * @param position the state is that of all entries below this offset. The parts come after it.
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record SnapshotPart(long position, int index, boolean last, byte[] bytes) {
  byte[] toBytes() {
    return new Encoder().number(position).number(index).flag(last).bytes(bytes).toBytes();
  }

  static SnapshotPart read(Decoder in) {
    return new SnapshotPart(in.number(), in.integer(), in.flag(), in.bytes());
  }
}
