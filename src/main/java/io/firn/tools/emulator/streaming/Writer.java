package io.firn.tools.emulator.streaming;

import io.firn.tools.emulator.store.Table;
import java.util.Optional;

/** One opening of a channel: the right to append to it until someone else opens it. */
final class Writer {
  final ChannelId id;
  final String role;
  final long clientSequencer;

  /** As it was at the open. */
  final Table table;

  final Allowance allowance = new Allowance();

  /** The last row sequencer acknowledged, committed or not. Guarded by the committer's lock. */
  long accepted;

  private Code health = Code.SUCCESS;

  Writer(ChannelId id, String role, long clientSequencer, Table table) {
    this.id = id;
    this.role = role;
    this.clientSequencer = clientSequencer;
    this.table = table;
  }

  synchronized Code health() {
    return health;
  }

  /** Invalidates this writer if its table is gone or, on the classic service, has other columns. */
  void check(Optional<Table> now) {
    if (now.isEmpty() || !now.get().storage().equals(table.storage())) {
      invalidate(
          id.piped()
              ? Code.ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED
              : Code.ERR_CHANNEL_NO_LONGER_EXISTS);
    } else if (!id.piped() && now.get().version() != table.version()) {
      invalidate(Code.ERR_MISSING_COLUMN_IN_EP_INFO);
    }
  }

  /** Nothing of this writer's commits from now on. The first cause stays. */
  synchronized void invalidate(Code cause) {
    if (health == Code.SUCCESS) {
      health = cause;
    }
  }
}
