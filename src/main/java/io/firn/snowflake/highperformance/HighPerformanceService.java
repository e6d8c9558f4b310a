package io.firn.snowflake.highperformance;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import io.firn.common.Failure;
import io.firn.common.Http;
import io.firn.common.Http.Reply;
import io.firn.delivery.Channel;
import io.firn.row.TableName;
import io.firn.schema.Tables;
import io.firn.snowflake.Background;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.channel.AccessDiagnosis;
import io.firn.snowflake.channel.InFlightTokens;
import io.firn.snowflake.channel.StreamingService;
import io.firn.snowflake.sql.Sql;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/** One task's channels on its tables' default pipes. */
public final class HighPerformanceService implements StreamingService {
  /** With more busy channels than this, each one's requests grow larger and rarer. */
  private static final int SENDERS = 16;

  /** The guide calls a healthy channel the first, and the API reference the second. */
  private static final Set<String> HEALTHY = Set.of("SUCCESS", "ACTIVE");

  private static final Set<String> TAKEN =
      Set.of("STALE_CONTINUATION_TOKEN_SEQUENCER", "ERR_CHANNEL_HAS_INVALID_CLIENT_SEQUENCER");

  private final SnowflakeSettings settings;
  private final AccessDiagnosis denials;
  private final IngestApi api;
  private final ScheduledThreadPoolExecutor senders;
  private final RestChannel.Carrier carrier;
  private final Set<RestChannel> open = ConcurrentHashMap.newKeySet();

  public HighPerformanceService(
      SnowflakeSettings settings, Http http, Tables tables, AccessDiagnosis denials) {
    this.settings = settings;
    this.denials = denials;
    api = new IngestApi(settings, http, denials);
    senders =
        new ScheduledThreadPoolExecutor(
            SENDERS,
            new ThreadFactoryBuilder().setDaemon(true).setNameFormat("firn-send-%d").build(),
            new ThreadPoolExecutor.DiscardPolicy());
    senders.setKeepAliveTime(1, MINUTES);
    senders.allowCoreThreadTimeOut(true);
    carrier =
        new RestChannel.Carrier(
            api, senders, new ColumnMonitor(tables, senders, open), open::remove);
  }

  @Override
  public Channel open(TableName table, String name, @Nullable String token) {
    return denials.open(table, () -> openOn(defaultPipe(table), name, token));
  }

  private String defaultPipe(TableName table) {
    String pipe = table.name() + "-STREAMING";
    boolean plain = Sql.quoteIfNeeded(table.name()).equals(table.name());
    return "/databases/%s/schemas/%s/pipes/%s"
        .formatted(
            Http.escape(Sql.quoteIfNeeded(settings.database())),
            Http.escape(Sql.quoteIfNeeded(settings.schemaOf(table))),
            Http.escape(plain ? pipe : Sql.quote(pipe)));
  }

  private Channel openOn(String pipe, String name, @Nullable String token) {
    if (senders.isShutdown()) {
      throw Failure.tryLater("The task has stopped.");
    }
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    if (token != null) {
      body.put("offset_token", token);
    }
    Reply reply = send("PUT", pipe + "/channels/" + Http.escape(name), body);
    if (reply.status() == 403
        || reply.status() == 404
        || IngestApi.code(reply).endsWith("NOT_AUTHORIZED")) {
      throw new AccessDiagnosis.TableDenied(IngestApi.said(reply));
    }
    JsonNode answer = reply.json();
    JsonNode status = answer.path("channel_status");
    String continuation = answer.path("next_continuation_token").textValue();
    if (!reply.ok() || continuation == null) {
      throw broken(name, IngestApi.code(reply), IngestApi.said(reply));
    }
    String code = status.path("channel_status_code").asText();
    if (!HEALTHY.contains(code)) {
      throw broken(name, code, code);
    }
    RestChannel channel =
        new RestChannel(
            carrier,
            pipe,
            // A bulk status request finds a channel only under the server's own spelling.
            status.path("channel_name").asText(name),
            continuation,
            read(status));
    open.add(channel);
    return channel;
  }

  private Reply send(String method, String path, JsonNode body) {
    return api.call(
        "/v2/streaming" + path,
        request ->
            request
                .header("Content-Type", "application/json")
                .method(method, HttpRequest.BodyPublishers.ofString(body.toString())));
  }

  private static Channel.Status read(JsonNode status) {
    String token = status.path("last_committed_offset_token").asText("");
    return new Channel.Status(
        token.isEmpty() ? null : token,
        Math.max(status.path("rows_error_count").asLong(), status.path("rows_errors").asLong()),
        status.path("last_error_message").asText(""),
        null);
  }

  /** Never fatal: if the cause lasts, the reopening finds out what it is. */
  static Failure broken(String channel, String code, String said) {
    return TAKEN.contains(code)
        ? InFlightTokens.taken(channel)
        : Failure.tryLater("Channel " + channel + ": Snowflake answered " + said);
  }

  /** One at a time, so that no channel is told of an older token after a newer one. */
  @Override
  public synchronized List<Channel.Status> status(List<Channel> channels) {
    List<RestChannel> all = channels.stream().map(RestChannel.class::cast).toList();
    all.stream()
        .filter(channel -> !channel.progress.failed())
        .collect(groupingBy(channel -> channel.pipe))
        .forEach(this::readStatus);
    return all.stream().map(channel -> channel.progress.status()).toList();
  }

  private void readStatus(String pipe, List<RestChannel> channels) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    ArrayNode names = body.putArray("channel_names");
    channels.forEach(channel -> names.add(channel.name()));
    Reply reply = send("POST", pipe + ":bulk-channel-status", body);
    if (reply.isRetriable()) {
      throw Failure.tryLater("Snowflake answered " + IngestApi.said(reply));
    }
    JsonNode statuses = reply.json().path("channel_statuses");
    for (RestChannel channel : channels) {
      JsonNode status = statuses.path(channel.name());
      String code = status.path("channel_status_code").asText("that it has no such channel");
      if (HEALTHY.contains(code)) {
        Channel.Status now = read(status);
        channel.progress.observe(now.token(), now.skippedRows(), now.lastSkipReason());
      } else {
        channel.fail(broken(channel.name(), code, reply.ok() ? code : IngestApi.said(reply)));
      }
    }
  }

  @Override
  public void flush(Duration limit) {
    List<RestChannel> waiting = open.stream().filter(c -> c.progress.waiting()).toList();
    waiting.forEach(RestChannel::flush);
    Background.awaitCommit(this, waiting, channel -> channel.progress.waiting(), limit);
  }

  @Override
  public void close() {
    open.forEach(RestChannel::close);
    senders.shutdownNow();
  }
}
