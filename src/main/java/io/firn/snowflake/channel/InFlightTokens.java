package io.firn.snowflake.channel;

import io.firn.common.Failure;
import io.firn.delivery.Channel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What one opening of a channel has sent and seen committed. Thread-safe.
 *
 * <p>Both services answer a bulk status request with the channel's token, whoever wrote it. Only a
 * token that this opening sent counts as progress; any other means that the channel is lost.
 */
public final class InFlightTokens {
  private final String channel;
  private final Deque<String> uncommitted = new ArrayDeque<>(0);
  private Channel.Status status;

  public InFlightTokens(String channel, Channel.Status opened) {
    this.channel = channel;
    this.status = opened;
  }

  /** Call this before the token can reach Snowflake. Throws if the channel has failed. */
  public synchronized void sending(String token) {
    if (status.failure() != null) {
      throw status.failure();
    }
    uncommitted.add(token);
  }

  /** The last token given to {@link #sending} was not sent after all. */
  public synchronized void withdraw() {
    uncommitted.pollLast();
  }

  /** Takes what Snowflake reports. Reports must come in the order in which they were read. */
  public synchronized void observe(@Nullable String token, long skippedRows, String skipReason) {
    if (token != null && uncommitted.contains(token)) {
      String passed;
      do {
        passed = uncommitted.remove();
      } while (!passed.equals(token));
    } else if (!Objects.equals(token, status.token())) {
      fail(
          token == null
              ? Failure.tryLater("Snowflake no longer reports a token for channel " + channel + ".")
              : taken(channel));
      return;
    }
    status = new Channel.Status(token, skippedRows, skipReason, status.failure());
  }

  /** Breaks the channel for good, and returns the first cause. */
  public synchronized Failure fail(Failure failure) {
    Failure first = Objects.requireNonNullElse(status.failure(), failure);
    status =
        new Channel.Status(status.token(), status.skippedRows(), status.lastSkipReason(), first);
    return first;
  }

  public synchronized boolean failed() {
    return status.failure() != null;
  }

  /** Whether rows that may yet commit are waiting to. */
  public synchronized boolean waiting() {
    return !failed() && !uncommitted.isEmpty();
  }

  public synchronized Channel.Status status() {
    return status;
  }

  public static Failure taken(String channel) {
    return new Failure(
        Failure.Kind.CHANNEL_TAKEN, "Another writer has opened channel " + channel + ".", null);
  }
}
