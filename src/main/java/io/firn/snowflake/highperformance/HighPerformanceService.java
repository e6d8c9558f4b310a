package io.firn.snowflake.highperformance;

import static java.util.stream.Collectors.groupingBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.firn.common.Failure;
import io.firn.common.Http;
import io.firn.common.Http.Reply;
import io.firn.common.Sql;
import io.firn.common.Threads;
import io.firn.delivery.Channel;
import io.firn.row.TableName;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.channel.AccessDiagnosis;
import io.firn.snowflake.channel.StreamingChannel;
import io.firn.snowflake.channel.StreamingService;
import io.firn.snowflake.sql.Pipe;
import java.net.http.HttpRequest;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;
import org.jspecify.annotations.Nullable;

/** One task's channels on its tables' default pipes, and on users' pipes. */
public final class HighPerformanceService extends StreamingService {
  /** With more busy channels than this, each one's requests grow larger and rarer. */
  private static final int SENDERS = 16;

  /** Snowflake's guide calls a healthy channel SUCCESS, and its API reference ACTIVE. */
  private static final Set<String> HEALTHY = Set.of("SUCCESS", "ACTIVE");

  private final SnowflakeSettings settings;

  // These are shared by the channels.
  final IngestApi api;
  final ScheduledExecutorService senders = Threads.pool("firn-send", SENDERS);
  final ColumnMonitor columns;
  final boolean monitorsColumns;
  final ServerEvolution evolution;

  /**
   * @param monitorsColumns false if the caller describes its table before each append
   */
  public HighPerformanceService(
      SnowflakeSettings settings,
      Http http,
      ServerEvolution evolution,
      AccessDiagnosis access,
      boolean monitorsColumns) {
    super(access);
    this.settings = settings;
    this.monitorsColumns = monitorsColumns;
    api = new IngestApi(settings, http, access);

    this.evolution = evolution;
    columns = new ColumnMonitor(evolution, this::openChannels, Duration.ofSeconds(30));
  }

  /** A pipe's part of a path. */
  private String path(TableName inSchema, String identifier) {
    return "/databases/%s/schemas/%s/pipes/%s"
        .formatted(
            Http.escape(Sql.quoteIfNeeded(settings.database())),
            Http.escape(Sql.quoteIfNeeded(settings.schemaOf(inSchema))),
            Http.escape(identifier));
  }

  private String defaultPipe(TableName table) {
    String pipe = table.name() + "-STREAMING";
    boolean plain = Sql.quoteIfNeeded(table.name()).equals(table.name());
    return path(table, plain ? pipe : Sql.quote(pipe));
  }

  @Override
  protected StreamingChannel openOnce(TableName table, String name, @Nullable String token) {
    StreamingChannel channel = openAt(defaultPipe(table), name, token);
    if (channel.opened().token() == null) {
      columns.forget(table, channel.name());
    }
    return channel;
  }

  @Override
  protected StreamingChannel openOnce(Pipe pipe, String name, @Nullable String token) {
    return openAt(path(pipe.name(), Sql.quoteIfNeeded(pipe.name().name())), name, token);
  }

  private StreamingChannel openAt(String pipe, String name, @Nullable String token) {
    columns.throwIfDiscarded();
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    if (token != null) {
      body.put("offset_token", token);
    }
    Reply reply = send("PUT", pipe + "/channels/" + Http.escape(name), body);
    // A bare 403 or 404 may be a proxy's, as during a change of Snowflake's routing.
    if (IngestApi.code(reply).endsWith("NOT_AUTHORIZED")) {
      throw new AccessDiagnosis.TableDenied(IngestApi.summary(reply));
    }
    JsonNode answer = reply.json();
    JsonNode status = answer.path("channel_status");
    String continuation = answer.path("next_continuation_token").textValue();
    if (!reply.ok() || continuation == null) {
      throw IngestApi.channelFailure(name, IngestApi.code(reply), IngestApi.summary(reply));
    }
    String code = status.path("channel_status_code").asText();
    if (!HEALTHY.contains(code)) {
      throw IngestApi.channelFailure(name, code, code);
    }
    // A bulk status request is documented to need the server's own spelling.
    String storedName = status.path("channel_name").asText(name);
    return new RestChannel(this, pipe, storedName, continuation, read(status));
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

  @Override
  protected void readStatus(List<StreamingChannel> channels) {
    channels.stream()
        .map(RestChannel.class::cast)
        .collect(groupingBy(RestChannel::pipe))
        .forEach(this::readStatus);
  }

  private void readStatus(String pipe, List<RestChannel> channels) {
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    ArrayNode names = body.putArray("channel_names");
    channels.forEach(channel -> names.add(channel.name()));
    Reply reply = send("POST", pipe + ":bulk-channel-status", body);
    if (reply.isRetriable()) {
      throw Failure.tryLater("Snowflake answered " + IngestApi.summary(reply));
    }
    JsonNode statuses = reply.json().path("channel_statuses");
    for (RestChannel channel : channels) {
      JsonNode status = statuses.path(channel.name());
      String code = status.path("channel_status_code").asText("that it has no such channel");
      if (HEALTHY.contains(code)) {
        channel.onReport(read(status));
      } else {
        channel.fail(
            IngestApi.channelFailure(
                channel.name(), code, reply.ok() ? code : IngestApi.summary(reply)));
      }
    }
  }

  @Override
  public Optional<String> tryIngestHost(TableName table) {
    String host = api.host();
    ObjectNode body = JsonNodeFactory.instance.objectNode();
    body.putArray("channel_names").add("FIRN_CHECK");
    String advice = " Check that DNS knows %s, and that the firewall and any proxy let it through.";
    Reply reply;
    try {
      reply = send("POST", defaultPipe(table) + ":bulk-channel-status", body);
    } catch (Failure e) {
      throw e.kind() == Failure.Kind.FATAL
          ? e
          : Failure.tryLater(e.getMessage() + advice.formatted(host), e);
    }
    // The pipe need not exist yet, so any error of Snowflake's own shows that the host is reached.
    if (reply.isRetriable()
        || (!reply.ok() && reply.status() != 404 && IngestApi.code(reply).isEmpty())) {
      throw Failure.tryLater(
          "It answered " + IngestApi.summary(reply) + "." + advice.formatted(host));
    }
    return Optional.of(host);
  }

  @Override
  protected void startFlush(List<StreamingChannel> channels) {
    channels.forEach(channel -> ((RestChannel) channel).flush());
  }

  /** The queued JSON, the request that joins it, and that request compressed. */
  @Override
  protected int copiesPerRow() {
    return 3;
  }

  @Override
  protected int bytesPerCheck() {
    return 4_000_000;
  }

  @Override
  protected void release() {
    senders.shutdownNow();
    columns.close();
  }

  @Override
  protected void checkAtStop() {
    columns.checkNow();
  }
}
