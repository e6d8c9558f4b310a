package io.firn.snowflake.classic;

import io.firn.common.Failure;
import io.firn.common.Sql;
import io.firn.delivery.Channel;
import io.firn.row.TableName;
import io.firn.snowflake.LoginKey;
import io.firn.snowflake.OAuth;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.channel.AccessDiagnosis;
import io.firn.snowflake.channel.StreamingChannel;
import io.firn.snowflake.channel.StreamingService;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import net.snowflake.ingest.streaming.OpenChannelRequest;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import net.snowflake.ingest.utils.ErrorCode;
import org.jspecify.annotations.Nullable;

/** One task's channels on the connector's shared SDK client. */
public final class ClassicService extends StreamingService {
  private final SnowflakeSettings settings;

  private final SharedClient shared;

  public ClassicService(SnowflakeSettings settings, String connector, AccessDiagnosis access) {
    super(access);
    this.settings = settings;

    this.shared = SharedClient.acquire(SharedClient.Config.of(settings, connector));
  }

  @Override
  protected StreamingChannel openOnce(TableName table, String name, @Nullable String token) {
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
    SnowflakeStreamingIngestClient client = client();
    try {
      return new ClassicChannel(this, client, client.openChannel(request.build()));
    } catch (RuntimeException e) {
      if (SdkErrors.refusesObject(e)) {
        throw new AccessDiagnosis.TableDenied(SdkErrors.message(e));
      }
      throw classify(client, name + " of " + Sql.quoteIfNeeded(table.name()), e);
    }
  }

  private SnowflakeStreamingIngestClient client() {
    if (!(settings.credential() instanceof LoginKey
        || (settings.credential() instanceof OAuth oauth && !oauth.refreshToken().isEmpty()))) {
      throw new Unsupported(
          "The classic service takes only a key pair, or OAuth with a refresh token.", null);
    }
    try {
      return shared.get();
    } catch (Failure e) {
      throw e;
    } catch (RuntimeException e) {
      if (SdkErrors.refusesLogin(e) || SdkErrors.refusesObject(e)) {
        throw access.explainRefusedLogin(SdkErrors.message(e));
      }
      if (e instanceof IllegalArgumentException
          || SdkErrors.is(e, ErrorCode.INVALID_CONFIG_PARAMETER)) {
        throw Failure.fatal(
            "Check snowflake.streaming.client.provider.override.map. The SDK says: "
                + SdkErrors.message(e));
      }
      throw Failure.tryLater("Could not start the streaming client: " + SdkErrors.message(e), e);
    }
  }

  private Failure classify(SnowflakeStreamingIngestClient client, String name, RuntimeException e) {
    if (!SdkErrors.refusesLogin(e)) {
      return SdkErrors.classify(name, e);
    }
    // A client that once failed to renew its token never tries again.
    shared.discard(client);
    return access.explainRefusedLogin(SdkErrors.message(e));
  }

  @Override
  protected void readStatus(List<StreamingChannel> channels) {
    channels.forEach(channel -> ((ClassicChannel) channel).checkValid());
    byClient(channels).forEach(this::readTokens);
  }

  private void readTokens(SnowflakeStreamingIngestClient client, List<ClassicChannel> channels) {
    Map<String, String> tokens;
    try {
      tokens =
          client.getLatestCommittedOffsetTokens(
              channels.stream().map(ClassicChannel::sdk).toList());
    } catch (RuntimeException e) {
      throw classify(client, channels.get(0).name(), e);
    }
    for (ClassicChannel channel : channels) {
      channel.checkValid();
      String token = tokens.get(channel.sdk().getFullyQualifiedName());
      channel.onReport(new Channel.Status(token, 0, "", null));
    }
  }

  @Override
  protected void startFlush(List<StreamingChannel> channels) {
    byClient(channels).forEach(ClassicService::flushClient);
  }

  /**
   * If Snowflake refuses an uploaded file, the SDK drops its rows yet leaves the channels valid.
   */
  @SuppressWarnings("FutureReturnValueIgnored")
  private static void flushClient(
      SnowflakeStreamingIngestClient client, List<ClassicChannel> channels) {
    try {
      client
          .flush()
          .exceptionally(
              e -> {
                Failure lost = Failure.tryLater("A flush failed: " + SdkErrors.message(e));
                channels.forEach(channel -> channel.fail(lost));
                return null;
              });
    } catch (RuntimeException e) {
      channels.forEach(channel -> channel.fail(SdkErrors.classify(channel.name(), e)));
    }
  }

  /** Those that have not failed. There are two clients only just after one has been replaced. */
  private static Map<SnowflakeStreamingIngestClient, List<ClassicChannel>> byClient(
      List<StreamingChannel> channels) {
    return channels.stream()
        .filter(channel -> !channel.failed())
        .map(ClassicChannel.class::cast)
        .collect(Collectors.groupingBy(ClassicChannel::client));
  }

  /**
   * The SDK holds the row, and then its Parquet pages, the file that they make, a padded and an
   * encrypted copy of that, and the blob that it uploads.
   */
  @Override
  protected int copiesPerRow() {
    return 6;
  }

  /** The SDK's buffers keep the collector busy. */
  @Override
  protected int bytesPerCheck() {
    return 1_000_000;
  }

  @Override
  protected void release() {
    shared.release();
  }
}
