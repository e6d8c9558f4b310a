package io.firn.snowflake.channel;

import io.firn.common.Failure;
import io.firn.delivery.Channel;
import io.firn.row.TableName;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One of the two streaming services, with channels under plain names and no takeover of tokens.
 * Otherwise as {@link io.firn.delivery.Channels}.
 */
public interface StreamingService extends AutoCloseable {
  /** The service does not work with this table or login, though the other one may. */
  final class Unsupported extends Failure {
    private static final long serialVersionUID = 1L;

    public Unsupported(String message, @Nullable Throwable cause) {
      super(Kind.FATAL, message, cause);
    }
  }

  /**
   * Opens the channel on an existing table and fences its former writer.
   *
   * @param name in any letter case
   * @param token overwrites the channel's token, unless null
   */
  Channel open(TableName table, String name, @Nullable String token);

  List<Channel.Status> status(List<Channel> channels);

  void flush(Duration limit);

  @Override
  void close();
}
