package io.firn.snowflake.channel;

import com.google.common.primitives.Longs;
import io.firn.common.Failure;
import io.firn.delivery.Channel;
import io.firn.delivery.ChannelKey;
import io.firn.snowflake.MigrationSettings;
import io.firn.snowflake.MigrationSettings.Migration;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.SnowflakeSettings.Service;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Names a connector's channels, and finds the token that each takes over from an earlier one. */
public final class TokenMigration {
  private static final Logger log = LoggerFactory.getLogger(TokenMigration.class);

  private final Service service;
  private final MigrationSettings rules;
  private final String connector;
  private final ChannelCatalog catalog;
  private final ChannelOwnership claims;
  private final Function<Service, StreamingService> services;

  /** How an earlier name relates to this connector, when Firn has left no claim on it. */
  private enum Kinship {
    /** The name that this connector has, or would have, on the classic service. */
    OWN,
    /** Only this connector and topic can have used it. */
    CERTAIN,
    DOUBTFUL,
    NONE
  }

  private record Earlier(ChannelName name, Kinship kinship) {}

  public TokenMigration(
      SnowflakeSettings settings,
      String connector,
      ChannelCatalog catalog,
      ChannelOwnership claims,
      Function<Service, StreamingService> services) {
    this.service = settings.service();
    this.rules = settings.takeover();
    this.connector = connector;
    this.catalog = catalog;
    this.claims = claims;
    this.services = services;
  }

  ChannelName name(String topic) {
    return service == Service.CLASSIC
        ? classicName(topic)
        : ChannelName.highPerformance(connector, topic);
  }

  private ChannelName classicName(String topic) {
    return rules.prefixed() ? ChannelName.prefixed(connector, topic) : ChannelName.plain(topic);
  }

  /**
   * Stops a classic writer whose partition has moved on. Call this after opening its channel: the
   * successor opens its own before it fences that one, so either this call sees it or the fence is
   * yet to come.
   */
  void refuseIfSuperseded(ChannelKey key) {
    if (service != Service.CLASSIC || key.bookmark()) {
      return;
    }
    ChannelName successor = ChannelName.highPerformance(connector, key.topic());
    if (catalog
        .startingWith(key.table(), successor.stem())
        .find(successor.service(), successor.of(key))
        .isPresent()) {
      throw Failure.fatal(
          ("Partition %d of %s has moved to the high-performance service, so its classic token is"
                  + " out of date and rows would be stored twice. Set firn.service=high_performance."
                  + " To return to classic all the same, run on high_performance until the consumer"
                  + " group has no lag, stop the connector, and add %s:%d to firn.generation.")
              .formatted(key.partition(), key.topic(), key.topic(), key.generation() + 1));
    }
  }

  /**
   * The token at which a channel stands: its own, or a predecessor's. The predecessor is fenced.
   *
   * @param own the token in the channel itself
   */
  @Nullable String position(ChannelKey key, @Nullable String own) {
    return own == null ? inheritedToken(key) : furthest(key, name(key.topic()), own);
  }

  /** Call this on overwriting a token, or the twin's higher one would undo a move backwards. */
  void overwriteTwin(ChannelKey key, String token) {
    twin(key, name(key.topic())).ifPresent(twin -> fence(key, twin, token));
  }

  /**
   * The prefix can be turned on and off again, or was in version 2.1.0, so either classic name may
   * hold the later token. A channel that was reset takes none.
   */
  private String furthest(ChannelKey key, ChannelName holder, String token) {
    if (offset(token) < 0) {
      return token;
    }
    return twin(key, holder)
        .map(twin -> fence(key, twin, null))
        .filter(other -> offset(other) > offset(token))
        .orElse(token);
  }

  /** Given the connector's classic name, the other one, if it exists and no one else writes it. */
  private Optional<ChannelName> twin(ChannelKey key, ChannelName name) {
    Earlier other = otherClassicName(key.topic(), Kinship.CERTAIN);
    if (key.bookmark()
        || !name.equals(classicName(key.topic()))
        || find(key, other.name()).isEmpty()) {
      return Optional.empty();
    }
    ChannelOwnership.Holder holder = claims.holder(other.name(), key);
    return holder != ChannelOwnership.Holder.SHARED && succeeds(key, other, holder, null)
        ? Optional.of(other.name())
        : Optional.empty();
  }

  /** The offset with which a token starts, or -1. */
  private static long offset(String token) {
    return Objects.requireNonNullElse(Longs.tryParse(token.split(":", 2)[0]), -1L);
  }

  private Optional<ChannelCatalog.Entry> find(ChannelKey key, ChannelName name) {
    return catalog.startingWith(key.table(), name.stem()).find(name.service(), name.of(key));
  }

  private @Nullable String fence(ChannelKey key, ChannelName name, @Nullable String newToken) {
    try {
      Channel fenced = services.apply(name.service()).open(key.table(), name.of(key), newToken);
      fenced.close();
      return fenced.opened().token();
    } catch (StreamingService.Unsupported e) {
      if (name.service() == service) {
        throw e;
      }
      // This is often the very reason for the switch, and the former writer has met it too.
      log.warn("Reading the token of {} without fencing it. {}", name.of(key), e.getMessage());
      return find(key, name).map(ChannelCatalog.Entry::token).orElse(null);
    }
  }

  /** Fences the channel's predecessors, latest first, until one has a token. */
  private @Nullable String inheritedToken(ChannelKey key) {
    boolean foundClassic = false;
    for (Earlier earlier : earlierNames(key)) {
      ChannelName name = earlier.name();
      Optional<ChannelCatalog.Entry> listed = find(key, name);
      if (listed.isEmpty()
          || !succeeds(key, earlier, claims.holder(name, key), listed.get().token())) {
        continue;
      }
      foundClassic |= name.service() == Service.CLASSIC;
      String token = fence(key, name, null);
      if (token != null) {
        log.info("Taking over token {} from channel {} of {}", token, name.of(key), key.table());
        return furthest(key, name, token);
      }
    }
    boolean strict = service != Service.CLASSIC && rules.migration() == Migration.STRICT;
    if (strict && !foundClassic && key.generation() == 0 && !key.bookmark()) {
      throw Failure.fatal(
          ("Table %s has no classic channel %s, and %s is strict. Check the connector's name and"
                  + " %s, or set best_effort to start from the consumer group's offset.")
              .formatted(
                  key.table(),
                  classicName(key.topic()).of(key),
                  SnowflakeSettings.MIGRATION,
                  SnowflakeSettings.MIGRATION_PREFIXED));
    }
    return null;
  }

  private List<Earlier> earlierNames(ChannelKey key) {
    String topic = key.topic();
    List<Earlier> names = new ArrayList<>();
    if (service != Service.CLASSIC) {
      names.add(new Earlier(classicName(topic), Kinship.OWN));
    }
    names.add(otherClassicName(topic, Kinship.CERTAIN));
    // Snowflake's connector names channels after the transformed topic; Firn never does.
    String renamed = key.renamed().topic();
    if (key.generation() == 0 && !key.bookmark() && !renamed.equalsIgnoreCase(topic)) {
      Kinship kinship = key.renamed().unambiguous() ? Kinship.CERTAIN : Kinship.DOUBTFUL;
      if (service != Service.CLASSIC) {
        names.add(0, new Earlier(name(renamed), kinship));
      }
      names.add(new Earlier(classicName(renamed), kinship));
      names.add(otherClassicName(renamed, kinship));
    }
    return names;
  }

  private Earlier otherClassicName(String topic, Kinship atBest) {
    // A plain name may be that of a second connector, which is what the prefix is for.
    return rules.prefixed()
        ? new Earlier(ChannelName.plain(topic), Kinship.DOUBTFUL)
        : new Earlier(
            ChannelName.prefixed(connector, topic), rules.fromPrefixed() ? atBest : Kinship.NONE);
  }

  private boolean succeeds(
      ChannelKey key, Earlier earlier, ChannelOwnership.Holder holder, @Nullable String token) {
    boolean allowed = earlier.name().service() == service || rules.migration() != Migration.SKIP;
    return switch (holder) {
      case THIS_CONNECTOR, SHARED -> true;
      case ANOTHER_TOPIC -> false;
      case ANOTHER_CONNECTOR -> allowed && earlier.kinship() == Kinship.OWN;
      case NOBODY ->
          allowed
              && switch (earlier.kinship()) {
                case OWN, CERTAIN -> true;
                case DOUBTFUL -> userAdopts(key, earlier.name(), token);
                case NONE -> false;
              };
    };
  }

  private boolean userAdopts(ChannelKey key, ChannelName name, @Nullable String token) {
    Boolean decision = rules.decision(key.topic());
    if (decision == null && token != null && !token.isEmpty()) {
      throw Failure.fatal(
          ("Channel %s of table %s holds the token %s, which may be the position of topic %s or may"
                  + " belong to another topic or connector. Add %s:adopt to %s to resume after it,"
                  + " or %s:ignore to start from the consumer group's offset.")
              .formatted(
                  name.of(key),
                  key.table(),
                  token,
                  key.topic(),
                  key.topic(),
                  SnowflakeSettings.TAKEOVER,
                  key.topic()));
    }
    return Boolean.TRUE.equals(decision);
  }
}
