package io.firn.snowflake.classic;

import io.firn.common.Failure;
import io.firn.delivery.Channel;
import io.firn.row.TableName;
import io.firn.snowflake.Background;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.auth.OAuth;
import io.firn.snowflake.channel.AccessDiagnosis;
import io.firn.snowflake.channel.StreamingService;
import io.firn.snowflake.sql.Sql;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Collectors;
import net.snowflake.ingest.streaming.OpenChannelRequest;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import net.snowflake.ingest.utils.ErrorCode;
import org.jspecify.annotations.Nullable;

/** One task's channels on the connector's shared SDK client. */
public final class ClassicService implements StreamingService {
  private final SnowflakeSettings settings;
  private final AccessDiagnosis denials;
  private final SharedClient shared;
  private final Set<ClassicChannel> open = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closed = new AtomicBoolean();

  public ClassicService(SnowflakeSettings settings, String connector, AccessDiagnosis denials) {
    this.settings = settings;
    this.denials = denials;
    this.shared = SharedClient.acquire(SdkClients.Recipe.of(settings, connector));
  }

  @Override
  public Channel open(TableName table, String name, @Nullable String token) {
    OpenChannelRequest.OpenChannelRequestBuilder request =
        OpenChannelRequest.builder(name)
            .setDBName(Sql.quoteIfNeeded(settings.database()))
            .setSchemaName(Sql.quoteIfNeeded(settings.schemaOf(table)))
            .setTableName(Sql.quoteIfNeeded(table.name()))
            // CONTINUE would move the token past the rows that it refuses.
            .setOnErrorOption(OpenChannelRequest.OnErrorOption.SKIP_BATCH)
            .setDefaultTimezone(ZoneOffset.UTC);
    if (token != null) {
      request.setOffsetToken(token);
    }
    return denials.open(table, () -> open(request.build()));
  }

  private Channel open(OpenChannelRequest request) {
    SnowflakeStreamingIngestClient client = client();
    try {
      ClassicChannel channel =
          new ClassicChannel(client, client.openChannel(request), open::remove);
      open.add(channel);
      return channel;
    } catch (RuntimeException e) {
      if (SdkErrors.refusesObject(e)) {
        throw new AccessDiagnosis.TableDenied(SdkErrors.said(e));
      }
      throw classify(client, request.getChannelName() + " of " + request.getTableName(), e);
    }
  }

  private SnowflakeStreamingIngestClient client() {
    if (closed.get()) {
      throw Failure.tryLater("The task has stopped.");
    }
    if (settings.credential() instanceof OAuth oauth && oauth.refreshToken().isEmpty()) {
      throw new Unsupported(
          "The classic service takes no OAuth login without a refresh token.", null);
    }
    try {
      return shared.get();
    } catch (Failure e) {
      throw e;
    } catch (RuntimeException e) {
      if (SdkErrors.refusesLogin(e) || SdkErrors.refusesObject(e)) {
        throw denials.ofLogin(SdkErrors.said(e));
      }
      if (e instanceof IllegalArgumentException
          || SdkErrors.is(e, ErrorCode.INVALID_CONFIG_PARAMETER)) {
        throw Failure.fatal(
            "Check snowflake.streaming.client.provider.override.map. The SDK says: "
                + SdkErrors.said(e));
      }
      throw new Failure(
          Failure.Kind.TRY_LATER, "Could not start the streaming client: " + SdkErrors.said(e), e);
    }
  }

  private Failure classify(SnowflakeStreamingIngestClient client, String name, RuntimeException e) {
    if (!SdkErrors.refusesLogin(e)) {
      return SdkErrors.classify(name, e);
    }
    // A client that once failed to renew its token never tries again.
    shared.discard(client);
    return denials.ofLogin(SdkErrors.said(e));
  }

  /** One at a time, so that no channel is told of an older token after a newer one. */
  @Override
  public synchronized List<Channel.Status> status(List<Channel> channels) {
    List<ClassicChannel> all = channels.stream().map(ClassicChannel.class::cast).toList();
    all.forEach(ClassicChannel::checkValid);
    byClient(all.stream().filter(channel -> !channel.progress.failed()).toList())
        .forEach(this::readTokens);
    return all.stream().map(channel -> channel.progress.status()).toList();
  }

  private void readTokens(SnowflakeStreamingIngestClient client, List<ClassicChannel> channels) {
    Map<String, String> tokens;
    try {
      tokens = client.getLatestCommittedOffsetTokens(channels.stream().map(c -> c.sdk).toList());
    } catch (RuntimeException e) {
      throw classify(client, channels.get(0).name(), e);
    }
    for (ClassicChannel channel : channels) {
      channel.checkValid();
      channel.progress.observe(tokens.get(channel.sdk.getFullyQualifiedName()), 0, "");
    }
  }

  @Override
  public void flush(Duration limit) {
    List<ClassicChannel> waiting = open.stream().filter(c -> c.progress.waiting()).toList();
    byClient(waiting).forEach(ClassicService::send);
    Background.awaitCommit(this, waiting, channel -> channel.progress.waiting(), limit);
  }

  /** After a failed registration the SDK drops the rows, yet leaves their channels valid. */
  @SuppressWarnings("FutureReturnValueIgnored")
  private static void send(SnowflakeStreamingIngestClient client, List<ClassicChannel> channels) {
    try {
      client
          .flush()
          .exceptionally(
              e -> {
                Failure lost = Failure.tryLater("A flush failed: " + SdkErrors.said(e));
                channels.forEach(channel -> channel.progress.fail(lost));
                return null;
              });
    } catch (RuntimeException e) {
      channels.forEach(channel -> channel.progress.fail(SdkErrors.classify(channel.name(), e)));
    }
  }

  private static Map<SnowflakeStreamingIngestClient, List<ClassicChannel>> byClient(
      List<ClassicChannel> channels) {
    return channels.stream().collect(Collectors.groupingBy(channel -> channel.client));
  }

  @Override
  public void close() {
    if (!closed.getAndSet(true)) {
      open.forEach(ClassicChannel::close);
      shared.release();
    }
  }
}
