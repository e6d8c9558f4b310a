package io.firn.snowflake.highperformance;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.firn.common.Failure;
import io.firn.common.Http;
import io.firn.common.Http.Reply;
import io.firn.delivery.Channel;
import io.firn.schema.TableShape;
import io.firn.snowflake.channel.InFlightTokens;
import java.net.http.HttpRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/**
 * One opening of a high-performance channel. It queues encoded rows, and borrows a thread to send
 * them, one request at a time: each needs the continuation token from the answer before.
 */
final class RestChannel implements Channel {
  /** The service bills by the byte, so rows wait only to share a request. */
  private static final long LINGER_NANOS = SECONDS.toNanos(1);

  private static final int WORTH_SENDING_BYTES = 3_500_000;
  private static final long FIRST_BACKOFF_NANOS = SECONDS.toNanos(1) / 2;

  /** What the channels of one service have in common. */
  record Carrier(
      IngestApi api,
      ScheduledExecutorService senders,
      ColumnMonitor watch,
      Consumer<RestChannel> onClose) {}

  /** The pipe's part of a path, from {@code /databases}. */
  final String pipe;

  final InFlightTokens progress;

  private final Carrier carrier;
  private final String name;
  private final Status opened;
  private volatile @Nullable Ndjson encoder;

  // Guarded by this, which is never held during a request.
  private final Deque<EncodedRows> queue = new ArrayDeque<>(0);
  private final RateLimit window = new RateLimit();
  private long queuedBytes;
  private boolean sending;
  private int timesThrottled;
  private long flushedAt = System.nanoTime();
  private long notBefore = System.nanoTime();
  private @Nullable Future<?> timer;
  private long timerAt;
  private volatile String continuation;

  RestChannel(Carrier carrier, String pipe, String name, String continuation, Status opened) {
    this.carrier = carrier;
    this.pipe = pipe;
    this.name = name;
    this.continuation = continuation;
    this.opened = opened;
    this.progress = new InFlightTokens(name, opened);
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Status opened() {
    return opened;
  }

  @Override
  @SuppressWarnings("ReferenceEquality") // An equal shape only costs a second encoder.
  public Map<Integer, String> append(
      TableShape shape, List<@Nullable Object[]> rows, IntFunction<String> token) {
    Ndjson json = encoder;
    if (json == null || json.shape != shape) {
      json = new Ndjson(shape);
      encoder = json;
    }
    int[] ends = new int[rows.size()];
    byte[] text = json.write(rows, ends);
    Map<Integer, String> refused = EncodedRows.oversized(text, ends);
    if (refused.isEmpty()) {
      enqueue(EncodedRows.cut(text, ends, token, System.nanoTime()));
      carrier.watch().written(shape.table());
    }
    return refused;
  }

  /** The shape of the rows last appended. */
  Optional<TableShape> shape() {
    return Optional.ofNullable(encoder).map(json -> json.shape);
  }

  private synchronized void enqueue(List<EncodedRows> pieces) {
    for (EncodedRows piece : pieces) {
      progress.sending(piece.token());
      queue.add(piece);
      queuedBytes += piece.size();
    }
    schedule();
  }

  /** Sends what is queued as soon as the limits allow. */
  synchronized void flush() {
    flushedAt = System.nanoTime();
    schedule();
  }

  private void schedule() {
    if (sending || queue.isEmpty()) {
      return;
    }
    long now = System.nanoTime();
    long delay = delay(now);
    if (timer == null || now + delay - timerAt < 0) {
      if (timer != null) {
        timer.cancel(false);
      }
      timerAt = now + delay;
      timer = carrier.senders().schedule(this::sendIfDue, delay, NANOSECONDS);
    }
  }

  private long delay(long now) {
    EncodedRows first = queue.element();
    boolean ready = queuedBytes >= WORTH_SENDING_BYTES || flushedAt - first.since() >= 0;
    int bytes = (int) Math.max(first.size(), Math.min(queuedBytes, EncodedRows.FULL));
    return Math.max(
        ready ? 0 : first.since() + LINGER_NANOS - now,
        Math.max(notBefore - now, window.delay(now, bytes)));
  }

  private synchronized List<EncodedRows> takeIfDue() {
    timer = null;
    List<EncodedRows> taken = new ArrayList<>();
    if (sending || queue.isEmpty() || delay(System.nanoTime()) > 0) {
      schedule();
      return taken;
    }
    int bytes = 0;
    do {
      bytes += queue.element().size();
      taken.add(queue.remove());
    } while (!queue.isEmpty() && bytes + queue.element().size() <= EncodedRows.FULL);
    queuedBytes -= bytes;
    sending = true;
    return taken;
  }

  private void sendIfDue() {
    List<EncodedRows> taken = takeIfDue();
    if (taken.isEmpty()) {
      return;
    }
    try {
      EncodedRows lines = EncodedRows.join(taken);
      answered(lines, post(lines));
    } catch (Failure e) {
      fail(e);
    } catch (RuntimeException | Error e) {
      // The executor would swallow this, and the channel would only seem slow.
      fail(new Failure(Failure.Kind.TRY_LATER, "Could not send to channel " + name + ": " + e, e));
    }
  }

  /** Returns whether the rows were taken, rather than throttled. */
  private boolean post(EncodedRows lines) {
    byte[] body = lines.compressed();
    Reply reply =
        carrier
            .api()
            .call(
                "/v2/streaming/data%s/channels/%s/rows?continuationToken=%s&startOffsetToken=%s&endOffsetToken=%s&requestId=%s"
                    .formatted(
                        pipe,
                        Http.escape(name),
                        Http.escape(continuation),
                        Http.escape(lines.firstToken()),
                        Http.escape(lines.token()),
                        UUID.randomUUID()),
                request ->
                    request
                        .header("Content-Type", "application/x-ndjson")
                        .header("Content-Encoding", "zstd")
                        .POST(HttpRequest.BodyPublishers.ofByteArray(body)));
    if (reply.status() == 429) {
      return false;
    }
    String next = reply.json().path("next_continuation_token").textValue();
    // Nothing else is sent again: Snowflake does not say how it answers a repeat of rows it took.
    if (!reply.ok() || next == null) {
      throw HighPerformanceService.broken(name, IngestApi.code(reply), IngestApi.said(reply));
    }
    continuation = next;
    return true;
  }

  private synchronized void answered(EncodedRows lines, boolean taken) {
    long now = System.nanoTime();
    window.answered(now, lines.size());
    sending = false;
    if (!taken && !progress.failed()) {
      queue.addFirst(lines);
      queuedBytes += lines.size();
      long backoff = FIRST_BACKOFF_NANOS << Math.min(timesThrottled, 4);
      notBefore = now + ThreadLocalRandom.current().nextLong(backoff / 2, backoff);
    }
    timesThrottled = taken ? 0 : timesThrottled + 1;
    schedule();
  }

  /** Breaks the channel for good. Nothing more is sent. */
  synchronized void fail(Failure failure) {
    progress.fail(failure);
    queue.clear();
    queuedBytes = 0;
  }

  @Override
  public void close() {
    fail(Failure.tryLater("Channel " + name + " has been closed."));
    carrier.onClose().accept(this);
  }
}
