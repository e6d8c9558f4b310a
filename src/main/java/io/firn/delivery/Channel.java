package io.firn.delivery;

import io.firn.common.Failure;
import io.firn.schema.TableShape;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * An open channel. Rows commit in order, together with their token. After any failure nothing
 * further commits out of order: the caller reopens, and resumes from the committed token.
 */
public interface Channel {
  String name();

  /** What Snowflake had committed when this channel was opened. */
  Status opened();

  /**
   * Buffers all of the rows or none. One thread calls at a time.
   *
   * @param rows each has one value per column of the shape
   * @param token gives the token that is true once the rows up to and including that index are
   *     stored; it may be called later, from any thread
   * @return the reason for each row that the client refuses, by index. If there is any, nothing was
   *     buffered and the token has not moved.
   */
  Map<Integer, String> append(
      TableShape shape, List<@Nullable Object[]> rows, IntFunction<String> token);

  /** Lets go of the channel without blocking. Rows still buffered may or may not commit. */
  void close();

  /**
   * A channel's progress.
   *
   * @param token the last committed token, or null if there is none
   * @param skippedRows rows that the server has ever skipped on this channel, across reopens
   * @param lastSkipReason the server's message for the last of those, or empty
   * @param failure why the channel must be reopened, or null if it is not known to be broken
   */
  record Status(
      @Nullable String token, long skippedRows, String lastSkipReason, @Nullable Failure failure) {}
}
