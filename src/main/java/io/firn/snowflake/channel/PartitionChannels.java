package io.firn.snowflake.channel;

import com.google.common.primitives.Longs;
import io.firn.common.Failure;
import io.firn.delivery.Channel;
import io.firn.delivery.ChannelKey;
import io.firn.delivery.Channels;
import io.firn.row.Names;
import io.firn.row.TableName;
import io.firn.snowflake.Background;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.SnowflakeSettings.Service;
import io.firn.snowflake.channel.ChannelOwnership.Owner;
import io.firn.snowflake.channel.TokenMigration.Decision;
import io.firn.snowflake.channel.TokenMigration.NameMatch;
import io.firn.snowflake.channel.TokenMigration.Predecessor;
import io.firn.snowflake.sql.Pipe;
import io.firn.snowflake.sql.Pipes;
import io.firn.snowflake.sql.SqlSession;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Opens the channels of Kafka partitions, on either service, and finds the token of each.
 *
 * <p>An inherited token is reported to the caller, but never written to the new channel, because
 * Snowflake has no compare-and-set. A slow task could write the inherited 99 after the partition's
 * next owner had committed 150, and offsets 100 to 150 would be stored twice. As nothing is
 * written, a crash cannot leave a migration half done either. The token of a former pipe is kept in
 * the {@link PipeHistory}, where a late 99 is harmless, since the higher token counts.
 *
 * <p>Where a key's table is the name of a user's pipe, only the rows go through that pipe. All that
 * Firn records about the topic is kept with the table that the pipe loads.
 */
public final class PartitionChannels implements Channels {
  private static final Logger log = LoggerFactory.getLogger(PartitionChannels.class);

  /** Of two tokens with one offset, 40:e3-1f is three elements of a record further than 40. */
  private static final Comparator<String> TOKEN_ORDER =
      Comparator.comparingLong(PartitionChannels::offset)
          .thenComparingLong(token -> offset(token.replaceFirst("^.*:e(\\d+)-.*|.*", "$1")));

  private static final Duration STOP_LIMIT = Duration.ofSeconds(10);

  private final Function<Service, StreamingService> services;
  private final StreamingService service;
  private final ChannelCatalog catalog;
  final ChannelOwnership ownership;
  private volatile boolean closed;
  private final IdentityChannels identities;
  private final StoredOffsets storedOffsets;
  private final Pipes pipes;
  private final PipeHistory history;

  /** For a topic and the table that gets its rows: the name under which the settings send them. */
  private final Map<TopicInTable, TableName> routes = new ConcurrentHashMap<>();

  private record TopicInTable(String topic, TableName table) {}

  public PartitionChannels(
      SnowflakeSettings settings,
      String connector,
      SqlSession session,
      Pipes pipes,
      Function<Service, StreamingService> services) {
    this.services = services;
    service = services.apply(settings.service());
    catalog = new ChannelCatalog(settings, session);
    this.pipes = pipes;
    history = new PipeHistory(settings, catalog, pipes, service);
    ownership =
        new ChannelOwnership(
            catalog,
            services,
            new TokenMigration(settings.service(), settings.migration(), connector),
            history::renew);
    identities = new IdentityChannels(settings, session, service, connector);
    storedOffsets = new StoredOffsets(settings, session, catalog);
  }

  @Override
  public @Nullable String bookmarkToken(ChannelKey given) {
    ChannelKey key = onLoadedTable(given);
    ChannelKey bookmark = key.asBookmark();
    ChannelName name = names(key).name(key.topic());
    String own = catalog.find(name, bookmark).isPresent() ? fence(bookmark, name, null) : null;
    return own == null ? inheritedToken(bookmark, List.of(Optional.empty())) : own;
  }

  @Override
  public Channel open(ChannelKey given, @Nullable String newToken) {
    refuseIfClosed();
    ChannelKey key = onLoadedTable(given);
    ownership.register(key);
    refuseIfClosed();
    ChannelName name = names(key).name(key.topic());
    Optional<Pipe> pipe = pipes.forTable(given.table());
    StreamingChannel channel = open(key, name, pipe, newToken);
    try {
      refuseIfMovedToHighPerformance(key);
      // Read after the open, so that the channel cannot belong to a pipe that has replaced this
      // one.
      if (pipe.isPresent() && !pipes.refresh(given.table()).equals(pipe.get())) {
        throw Failure.tryLater("Pipe " + pipe.get().name() + " has been replaced.");
      }
      String token = findToken(key, name, pipe, channel.opened().token(), newToken);
      if (newToken != null) {
        // Otherwise a move back from 99 to 9 would be undone by the 99 in the other channel.
        otherClassicChannel(key, name).ifPresent(other -> fence(key, other, newToken));
      }
      channel.startAt(token);
      return channel;
    } catch (RuntimeException e) {
      channel.close();
      throw e;
    }
  }

  /** The key with the table that gets its rows, in place of the name of a pipe. */
  private ChannelKey onLoadedTable(ChannelKey key) {
    TableName table = pipes.forTable(key.table()).map(Pipe::table).orElse(key.table());
    TableName first = routes.putIfAbsent(new TopicInTable(key.topic(), table), key.table());
    if (first != null && !first.equals(key.table())) {
      // Each would take the other for an earlier pipe, and inherit its token.
      throw Failure.fatal(
          "Records of topic %s go to both %s and %s, which load the one table %s. Send them all through one pipe."
              .formatted(key.topic(), first, key.table(), table));
    }
    return new ChannelKey(
        table, key.topic(), key.partition(), key.generation(), key.renamed(), key.bookmark());
  }

  /** The pipe counts only for a name on the high-performance service. */
  private StreamingChannel open(
      ChannelKey key, ChannelName name, Optional<Pipe> pipe, @Nullable String token) {
    return pipe.isPresent() && name.service() != Service.CLASSIC
        ? service.open(pipe.get(), name.of(key), token)
        : services.apply(name.service()).open(key.table(), name.of(key), token);
  }

  private Optional<ChannelCatalog.Entry> find(
      ChannelKey key, ChannelName name, Optional<Pipe> pipe) {
    return pipe.isPresent() && name.service() != Service.CLASSIC
        ? catalog.find(pipe.get(), name, key)
        : catalog.find(name, key);
  }

  /**
   * The token to start from. This fences the partition's channels on the other pipes that have
   * loaded the table, and gives them the new token if there is one. After a change from pipe A to B
   * and back, B has the latest.
   */
  private @Nullable String findToken(
      ChannelKey key,
      ChannelName name,
      Optional<Pipe> pipe,
      @Nullable String own,
      @Nullable String newToken) {
    if (name.service() == Service.CLASSIC) {
      if (newToken != null) {
        return newToken;
      }
      return own == null ? inheritedToken(key, List.of(pipe)) : laterToken(key, name, own);
    }
    PipeHistory.State entered =
        history.enter(key, name, pipe, own, newToken, () -> pipesWithChannel(key));
    List<Optional<Pipe>> all = new ArrayList<>(List.of(pipe));
    entered.former().forEach(former -> all.add(Optional.of(former)));
    if (pipe.isPresent()) {
      all.add(Optional.empty());
    }
    String inherited = entered.inherited();
    for (Optional<Pipe> other : all.subList(1, all.size())) {
      if (find(key, name, other).isPresent()) {
        inherited = later(inherited, fence(key, name, other, newToken));
      }
    }
    if (own == null && inherited == null && newToken == null) {
      inherited = inheritedToken(key, all);
    }
    history.inherit(key, name, entered, inherited);
    return newToken == null ? later(own, inherited) : newToken;
  }

  private static @Nullable String later(@Nullable String one, @Nullable String other) {
    return one == null || (other != null && TOKEN_ORDER.compare(other, one) > 0) ? other : one;
  }

  /** Snowflake's connector records no history, so its pipe is known only by the channel on it. */
  private List<Pipe> pipesWithChannel(ChannelKey key) {
    List<ChannelName> wanted =
        Stream.of(key.topic(), key.renamed().topic()).distinct().map(names(key)::name).toList();
    return pipes.loading(key.table()).stream()
        .filter(pipe -> wanted.stream().anyMatch(name -> catalog.find(pipe, name, key).isPresent()))
        .toList();
  }

  /**
   * Call this after opening the classic channel. A high-performance writer opens its own channel
   * before it fences the classic one, so either this call sees it or the fence is still to come.
   */
  private void refuseIfMovedToHighPerformance(ChannelKey key) {
    ChannelName successor = ChannelName.highPerformance(names(key).connector(), key.topic());
    if (names(key).service() == Service.CLASSIC
        && !key.bookmark()
        && catalog
            .startingWith(successor.service(), key.table(), successor.stem())
            .map(ChannelCatalog.Entry::name)
            .anyMatch(
                Set.of(Names.fold(successor.of(key)), Names.fold(successor.pipeHistory(key)))
                    ::contains)) {
      throw Failure.fatal(
          ("Partition %d of %s has moved to the high-performance service, so its classic token is"
                  + " out of date and rows would be stored twice. Set firn.service=high_performance."
                  + " To return to classic all the same, run on high_performance until the consumer"
                  + " group has no lag, stop the connector, and add %s:%d to firn.generation.")
              .formatted(key.partition(), key.topic(), key.topic(), key.generation() + 1));
    }
  }

  /** Fences the channel's predecessors in turn, until one has a token. */
  private @Nullable String inheritedToken(ChannelKey key, List<Optional<Pipe>> onPipes) {
    boolean foundClassic = false;
    for (Predecessor predecessor : names(key).predecessors(key)) {
      ChannelName name = predecessor.name();
      for (Optional<Pipe> pipe :
          name.service() == Service.CLASSIC ? onPipes.subList(0, 1) : onPipes) {
        Optional<ChannelCatalog.Entry> listed = find(key, name, pipe);
        if (listed.isEmpty()
            || !inherits(key, predecessor, ownership.owner(name, key), listed.get().token())) {
          continue;
        }
        foundClassic |= name.service() == Service.CLASSIC;
        String token = fence(key, name, pipe, null);
        if (token != null) {
          log.info("Taking over token {} from channel {} of {}", token, name.of(key), key.table());
          return laterToken(key, name, token);
        }
      }
    }
    if (!foundClassic && names(key).requiresClassicPredecessor(key)) {
      throw Failure.fatal(
          ("Table %s has no classic channel %s, and %s is strict. Check the connector's name and"
                  + " %s, or set best_effort to start from the consumer group's offset.")
              .formatted(
                  key.table(),
                  names(key).classicName(key.topic()).of(key),
                  SnowflakeSettings.MIGRATION,
                  SnowflakeSettings.MIGRATION_PREFIXED));
    }
    return null;
  }

  /** Fails if only the user can decide and has not, unless the predecessor has no token anyway. */
  private boolean inherits(
      ChannelKey key, Predecessor predecessor, Owner owner, @Nullable String token) {
    Boolean adopt = names(key).settings().decision(key.topic());
    if (owner == Owner.ANOTHER_CONNECTOR && Boolean.FALSE.equals(adopt)) {
      return false;
    }
    Decision decision = names(key).decide(predecessor, owner);
    if (decision != Decision.ASK_USER) {
      return decision == Decision.INHERIT;
    }
    if (adopt == null && token != null && !token.isEmpty()) {
      throw Failure.fatal(
          ("Channel %s of table %s holds the token %s, which may be the position of topic %s or may"
                  + " belong to another topic or connector. Add %4$s:adopt to %s to resume after it,"
                  + " or %4$s:ignore to start from the consumer group's offset.")
              .formatted(
                  predecessor.name().of(key),
                  key.table(),
                  token,
                  key.topic(),
                  SnowflakeSettings.TAKEOVER));
    }
    return Boolean.TRUE.equals(adopt);
  }

  /**
   * The prefix of classic names can be turned on and off again, and version 2.1.0 of Snowflake's
   * connector had it on. So if {@code orders_0} holds 9 and {@code sink_orders_0} holds 99, then 99
   * is the token. A channel that was reset to -1 stays there.
   */
  private String laterToken(ChannelKey key, ChannelName name, String token) {
    if (offset(token) < 0) {
      return token;
    }
    return otherClassicChannel(key, name)
        .map(other -> fence(key, other, null))
        .filter(otherToken -> offset(otherToken) > offset(token))
        .orElse(token);
  }

  /** Given the connector's classic name, the other one, if it exists and no one else writes it. */
  private Optional<ChannelName> otherClassicChannel(ChannelKey key, ChannelName name) {
    Predecessor other = names(key).otherClassicName(key.topic(), NameMatch.CERTAIN);
    if (key.bookmark()
        || !name.equals(names(key).classicName(key.topic()))
        || catalog.find(other.name(), key).isEmpty()) {
      return Optional.empty();
    }
    Owner owner = ownership.owner(other.name(), key);
    return owner != Owner.SHARED && inherits(key, other, owner, null)
        ? Optional.of(other.name())
        : Optional.empty();
  }

  /** The offset with which a token starts, or -1. */
  private static long offset(String token) {
    return Objects.requireNonNullElse(Longs.tryParse(token.split(":", 2)[0]), -1L);
  }

  /** Opens a predecessor, so that its writer can commit nothing more, and returns its token. */
  private @Nullable String fence(ChannelKey key, ChannelName name, @Nullable String newToken) {
    return fence(key, name, Optional.empty(), newToken);
  }

  private @Nullable String fence(
      ChannelKey key, ChannelName name, Optional<Pipe> pipe, @Nullable String newToken) {
    try {
      Channel fenced = open(key, name, pipe, newToken);
      fenced.close();
      return fenced.opened().token();
    } catch (StreamingService.Unsupported e) {
      if (name.service() == names(key).service()) {
        throw e;
      }
      // The former writer cannot use that service either, which is often why the user switched.
      log.warn("Reading the token of {} without fencing it. {}", name.of(key), e.getMessage());
      return catalog.find(name, key).map(ChannelCatalog.Entry::token).orElse(null);
    }
  }

  @Override
  public List<String> recordedIdentities(ChannelKey given, boolean anyTable) {
    ChannelKey key = onLoadedTable(given);
    // A connector that replaces another learns the names of its channels by registering.
    refuseIfClosed();
    ownership.register(key);
    return identities.read(names(key).name(key.topic()), key, anyTable);
  }

  @Override
  public void recordIdentity(ChannelKey given, String identity) {
    ChannelKey key = onLoadedTable(given);
    identities.write(names(key).name(key.topic()), key, identity);
  }

  @Override
  public long lastOffsetWithoutToken(ChannelKey key) {
    return storedOffsets.lastWithoutToken(onLoadedTable(key));
  }

  @Override
  public List<Channel.Status> status(List<Channel> channels) {
    return service.status(channels);
  }

  @Override
  public int copiesPerRow() {
    return service.copiesPerRow();
  }

  @Override
  public int bytesPerCheck() {
    return service.bytesPerCheck();
  }

  @Override
  public void flush(Duration limit) {
    service.flush(limit);
  }

  private TokenMigration names(ChannelKey key) {
    return ownership.names(key);
  }

  private void refuseIfClosed() {
    if (closed) {
      throw Failure.tryLater("The task has stopped.");
    }
  }

  /**
   * Records in the background that the task has stopped, and then frees the connections that this
   * needed. Does not block.
   */
  public synchronized void close(Runnable freeConnections) {
    if (closed) {
      return;
    }
    closed = true;
    if (!ownership.stopRenewing()) {
      freeConnections.run();
      return;
    }
    service.openChannels().forEach(Channel::close);
    Background.close(
        "task's registration",
        () -> {
          try {
            Background.within(STOP_LIMIT, Executors.callable(ownership::recordStop));
            Background.within(STOP_LIMIT, Executors.callable(service::checkAtStop));
          } finally {
            freeConnections.run();
          }
        });
  }
}
