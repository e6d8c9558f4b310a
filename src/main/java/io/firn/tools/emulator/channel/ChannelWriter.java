package io.firn.tools.emulator.channel;

import io.firn.tools.emulator.store.Table;
import java.util.Optional;

/** One opening of a channel: the right to append to it until someone else opens it. */
public final class ChannelWriter {
  public final ChannelId id;
  public final String role;
  public final long clientSequencer;

  /** The table as it was when the channel was opened. */
  public final Table table;

  public final ChannelQuota quota = new ChannelQuota();

  /** The last row sequencer acknowledged, committed or not. Guarded by the committer's lock. */
  private long accepted;

  private StatusCode health = StatusCode.SUCCESS;

  ChannelWriter(ChannelId id, String role, long clientSequencer, Table table) {
    this.id = id;
    this.role = role;
    this.clientSequencer = clientSequencer;
    this.table = table;
  }

  boolean isNext(long rowSequencer) {
    return rowSequencer == accepted + 1;
  }

  void accept(long rowSequencer) {
    accepted = rowSequencer;
  }

  public synchronized StatusCode health() {
    return health;
  }

  /** Invalidates this writer if its table is gone or, on the classic service, has other columns. */
  public void check(Optional<Table> now) {
    if (now.isEmpty() || !now.get().storage().equals(table.storage())) {
      invalidate(
          id.piped()
              ? StatusCode.ERR_PIPE_DOES_NOT_EXIST_OR_NOT_AUTHORIZED
              : StatusCode.ERR_CHANNEL_NO_LONGER_EXISTS);
    } else if (!id.piped() && now.get().version() != table.version()) {
      invalidate(StatusCode.ERR_MISSING_COLUMN_IN_EP_INFO);
    }
  }

  /** From now on, none of this writer's rows is committed. Only the first cause is kept. */
  public synchronized void invalidate(StatusCode cause) {
    if (health == StatusCode.SUCCESS) {
      health = cause;
    }
  }
}
