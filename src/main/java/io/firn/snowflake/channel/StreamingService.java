package io.firn.snowflake.channel;

import io.firn.common.Backoff;
import io.firn.common.Failure;
import io.firn.delivery.Channel;
import io.firn.row.TableName;
import io.firn.snowflake.Background;
import io.firn.snowflake.sql.Pipe;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One task's channels on one of the two streaming services. It is like {@link
 * io.firn.delivery.Channels}, except that the caller names each channel and no token is migrated.
 */
public abstract class StreamingService implements AutoCloseable {
  private static final Logger log = LoggerFactory.getLogger(StreamingService.class);
  private static final Backoff POLL = new Backoff(20, 500);

  /** The service does not work with this table or login, though the other one may. */
  public static final class Unsupported extends Failure {
    private static final long serialVersionUID = 1L;

    public Unsupported(String message, @Nullable Throwable cause) {
      super(Kind.FATAL, message, cause);
    }
  }

  protected final AccessDiagnosis access;
  private final Set<StreamingChannel> open = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();

  protected StreamingService(AccessDiagnosis access) {
    this.access = access;
  }

  /** One attempt at {@link #open}. It may throw {@link AccessDiagnosis.TableDenied}. */
  protected abstract StreamingChannel openOnce(
      TableName table, String name, @Nullable String token);

  /** The same on a user's pipe. */
  protected StreamingChannel openOnce(Pipe pipe, String name, @Nullable String token) {
    throw new Unsupported("This service has no pipes.", null);
  }

  /** Asks Snowflake about the channels, and gives each its report or its failure. */
  protected abstract void readStatus(List<StreamingChannel> channels);

  /** Starts to send the channels' buffered rows, and does not wait. */
  protected abstract void startFlush(List<StreamingChannel> channels);

  /** See {@link io.firn.delivery.Channels#copiesPerRow}. */
  protected abstract int copiesPerRow();

  /** See {@link io.firn.delivery.Channels#bytesPerCheck}. */
  protected abstract int bytesPerCheck();

  /** Frees the service's client or threads. It is called once. */
  protected abstract void release();

  /**
   * Opens the channel on an existing table and fences its former writer.
   *
   * @param name in any letter case
   * @param token overwrites the channel's token, unless null
   */
  public StreamingChannel open(TableName table, String name, @Nullable String token) {
    return open(table, null, () -> openOnce(table, name, token));
  }

  /** The same on a user's pipe. Its channels are apart from those of any other pipe. */
  StreamingChannel open(Pipe pipe, String name, @Nullable String token) {
    return open(pipe.table(), pipe, () -> openOnce(pipe, name, token));
  }

  private StreamingChannel open(
      TableName table, @Nullable Pipe pipe, Supplier<StreamingChannel> attempt) {
    StreamingChannel channel =
        access.open(
            table,
            pipe,
            () -> {
              if (closed.get()) {
                throw Failure.tryLater("The task has stopped.");
              }
              return attempt.get();
            });
    open.add(channel);
    return channel;
  }

  /**
   * Logs in at the service's own host and asks it about a channel, which opens none. Returns the
   * host, or nothing if the service has none apart from the account's. Throws a Failure.
   */
  public Optional<String> tryIngestHost(TableName table) {
    return Optional.empty();
  }

  /** Logs what the task would have failed for, had it not stopped first. It may block. */
  protected void checkAtStop() {}

  protected List<StreamingChannel> openChannels() {
    return List.copyOf(open);
  }

  void onClosed(StreamingChannel channel) {
    open.remove(channel);
  }

  /** One call runs at a time, so that no channel is told of an older token after a newer one. */
  public synchronized List<Channel.Status> status(List<? extends Channel> channels) {
    List<StreamingChannel> all = channels.stream().map(StreamingChannel.class::cast).toList();
    readStatus(all.stream().filter(channel -> !channel.failed()).toList());
    return all.stream().map(StreamingChannel::status).toList();
  }

  /** Sends all that is buffered now, and waits up to the limit for it to be committed. */
  public void flush(Duration limit) {
    flush(openChannels(), limit);
  }

  void flush(List<StreamingChannel> channels, Duration limit) {
    List<StreamingChannel> waiting =
        channels.stream().filter(StreamingChannel::awaitsCommit).toList();
    startFlush(waiting);
    if (!waiting.isEmpty() && !limit.isZero()) {
      try {
        Background.within(limit, () -> pollUntilCommitted(waiting));
      } catch (TimeoutException e) {
        log.debug("Rows are still uncommitted {} after a flush", limit);
      }
    }
  }

  private boolean pollUntilCommitted(List<StreamingChannel> channels) throws InterruptedException {
    for (int polls = 1; channels.stream().anyMatch(StreamingChannel::awaitsCommit); polls++) {
      Thread.sleep(POLL.millis(polls));
      status(channels.stream().filter(StreamingChannel::awaitsCommit).toList());
    }
    return true;
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      open.forEach(Channel::close);
      release();
    }
  }
}
