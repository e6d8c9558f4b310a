package io.firn.snowflake.channel;

import io.firn.delivery.Channel;
import io.firn.delivery.ChannelKey;
import io.firn.delivery.Channels;
import io.firn.schema.TableShape;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives partitions their channels, on either service.
 *
 * <p>A predecessor's token is reported, never copied. Snowflake has no compare-and-set, so a slow
 * task's copy could land after the partition's next owner had moved on, and set it back. As nothing
 * is written, a takeover has no half-done state either.
 */
public final class PartitionChannels implements Channels {
  private final StreamingService service;
  private final ChannelOwnership claims;
  private final TokenMigration succession;

  /** A channel that stands at its predecessor's token until it commits one of its own. */
  private record Heir(Channel channel, @Nullable String position) implements Channel {
    @Override
    public String name() {
      return channel.name();
    }

    @Override
    public Status opened() {
      return orInherited(channel.opened());
    }

    Status orInherited(Status own) {
      return !Objects.equals(own.token(), channel.opened().token())
          ? own
          : new Status(position, own.skippedRows(), own.lastSkipReason(), own.failure());
    }

    @Override
    public Map<Integer, String> append(
        TableShape shape, List<@Nullable Object[]> rows, IntFunction<String> token) {
      return channel.append(shape, rows, token);
    }

    @Override
    public void close() {
      channel.close();
    }
  }

  public PartitionChannels(
      StreamingService service, ChannelOwnership claims, TokenMigration succession) {
    this.service = service;
    this.claims = claims;
    this.succession = succession;
  }

  @Override
  public Channel open(ChannelKey key) {
    return openAt(key, null);
  }

  @Override
  public Channel open(ChannelKey key, String token) {
    return openAt(key, token);
  }

  private Channel openAt(ChannelKey key, @Nullable String token) {
    ChannelName name = succession.name(key.topic());
    claims.claim(name, key);
    Channel channel = service.open(key.table(), name.of(key), token);
    try {
      succession.refuseIfSuperseded(key);
      if (token != null) {
        succession.overwriteTwin(key, token);
        return new Heir(channel, token);
      }
      return new Heir(channel, succession.position(key, channel.opened().token()));
    } catch (RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  @Override
  public List<Channel.Status> status(List<Channel> channels) {
    List<Heir> heirs = channels.stream().map(Heir.class::cast).toList();
    List<Channel.Status> own = service.status(heirs.stream().map(Heir::channel).toList());
    return IntStream.range(0, own.size())
        .mapToObj(i -> heirs.get(i).orInherited(own.get(i)))
        .toList();
  }

  @Override
  public void flush(Duration limit) {
    service.flush(limit);
  }

  @Override
  public void close() {
    service.close();
  }
}
