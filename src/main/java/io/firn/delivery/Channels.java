package io.firn.delivery;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One task's view of a streaming service. Thread-safe. Calls may block, so the task thread leaves
 * them to others, and they fail by throwing a {@link io.firn.common.Failure}.
 */
public interface Channels {
  /**
   * Opens the channel on an existing table, which fences its former writer and discards that
   * writer's uncommitted rows. A row channel with no token of its own reports the token of its
   * predecessor, if it has one: an earlier name, or the same channel on the classic service.
   */
  default Channel open(ChannelKey key) {
    return open(key, null);
  }

  /** Opens the channel and, unless the token is null, overwrites its own. */
  Channel open(ChannelKey key, @Nullable String token);

  /**
   * The token of the bookmark channel that release 0.1.0 kept beside this one, or null if it has
   * none. It creates no channel.
   */
  @Nullable String bookmarkToken(ChannelKey key);

  /**
   * The identities that were recorded for the key's topic and generation on its table.
   *
   * @param anyTable also those that this connector recorded on the schema's other tables
   */
  List<String> recordedIdentities(ChannelKey key, boolean anyTable);

  /** Records which topic of that name the tokens on the key's table belong to. */
  void recordIdentity(ChannelKey key, String identity);

  /**
   * The highest offset among the table's rows of the key's partition, if no channel has a token for
   * them. It is -1 if there are none, or if the table cannot be queried.
   */
  long lastOffsetWithoutToken(ChannelKey key);

  /** The status of each channel, in order, in as few requests as the service allows. */
  List<Channel.Status> status(List<Channel> channels);

  /** Sends all that is buffered now, and waits up to the limit for it to be committed. */
  void flush(Duration limit);

  /** How many times its own size a row can take in the heap while it is being sent. */
  default int copiesPerRow() {
    return 1;
  }

  /**
   * How many bytes of rows may gather for one check on their topics. Each collection of garbage
   * copies the rows that wait, so this is lower where those are frequent.
   */
  default int bytesPerCheck() {
    return 1_000_000;
  }
}
