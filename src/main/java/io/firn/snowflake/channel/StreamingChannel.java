package io.firn.snowflake.channel;

import io.firn.common.Failure;
import io.firn.delivery.Channel;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One opening of a channel on either service: which tokens are in flight, and which is committed.
 * Thread-safe.
 *
 * <p>Snowflake reports a channel's token whoever wrote it, so only a token that this opening sent
 * counts as a commit. If it opened at 9 and sent 19 and 29, then a report of 19 leaves 29 in
 * flight, and a report of 25 means that another writer has the channel.
 */
public abstract class StreamingChannel implements Channel {
  private final StreamingService service;
  private final String name;
  private final Status opened;

  // Guarded by this.
  private final Deque<String> inFlight = new ArrayDeque<>(0);
  private @Nullable String startToken;
  private Status latest;
  private @Nullable Failure failure;

  protected StreamingChannel(StreamingService service, String name, Status opened) {
    this.service = service;
    this.name = name;
    this.opened = opened;
    startToken = opened.token();
    latest = opened;
  }

  /** The failure for a channel that another writer has opened. */
  public static Failure taken(String channel) {
    return new Failure(
        Failure.Kind.CHANNEL_TAKEN, "Another writer has opened channel " + channel + ".", null);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public synchronized Status opened() {
    return new Status(startToken, opened.skippedRows(), opened.lastSkipReason(), null);
  }

  synchronized Status status() {
    boolean moved = !Objects.equals(latest.token(), opened.token());
    return new Status(
        moved ? latest.token() : startToken,
        latest.skippedRows(),
        latest.lastSkipReason(),
        failure);
  }

  /** Reports this token, a predecessor's, until the channel commits one of its own. */
  synchronized void startAt(@Nullable String token) {
    startToken = token;
  }

  /** Call this before the token can reach Snowflake. Throws if the channel has failed. */
  protected synchronized void addInFlight(String token) {
    if (failure != null) {
      throw failure;
    }
    inFlight.add(token);
  }

  /** The last token given to {@link #addInFlight} was not sent after all. */
  protected synchronized void removeLastInFlight() {
    inFlight.pollLast();
  }

  /** Takes what Snowflake reports. Reports must come in the order in which they were read. */
  public synchronized void onReport(Status report) {
    String token = report.token();
    if (token != null && inFlight.contains(token)) {
      String committed;
      do {
        committed = inFlight.remove();
      } while (!committed.equals(token));
    } else if (!Objects.equals(token, latest.token())) {
      fail(
          token == null
              ? Failure.tryLater("Snowflake no longer reports a token for channel " + name + ".")
              : taken(name));
      return;
    }
    latest = report;
  }

  /** Fails this opening for good, and returns the first cause that it was given. */
  public synchronized Failure fail(Failure cause) {
    failure = Objects.requireNonNullElse(failure, cause);
    return failure;
  }

  public synchronized boolean failed() {
    return failure != null;
  }

  /** Whether it has rows that are not committed and still can be. */
  protected synchronized boolean awaitsCommit() {
    return !failed() && !inFlight.isEmpty();
  }

  @Override
  public void close() {
    fail(Failure.tryLater("Channel " + name + " has been closed."));
    service.onClosed(this);
  }
}
