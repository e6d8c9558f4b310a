package io.firn.snowflake.channel;

import io.firn.common.Failure;
import io.firn.delivery.ChannelKey;
import io.firn.row.TableName;
import io.firn.snowflake.SingleFlight;
import java.util.List;

/**
 * Records which topic and connector use a channel name on a table. A token does not say whose it
 * is, and topics such as {@code orders} and {@code Orders} have the same name, perhaps on different
 * workers. So each leaves a claim, a channel with no rows, before it opens any other.
 */
public final class ChannelOwnership {
  private final ChannelCatalog catalog;
  private final StreamingService service;
  private final String connector;
  private final SingleFlight<Claim, Holder> making = new SingleFlight<>(this::make);

  enum Holder {
    NOBODY,
    THIS_CONNECTOR,
    /** This connector and another, for the same topic. */
    SHARED,
    ANOTHER_CONNECTOR,
    ANOTHER_TOPIC
  }

  /** The key is that of the topic's first partition, and stands for them all. */
  private record Claim(ChannelName name, ChannelKey key) {}

  public ChannelOwnership(ChannelCatalog catalog, StreamingService service, String connector) {
    this.catalog = catalog;
    this.service = service;
    this.connector = connector;
  }

  /**
   * Claims the name for the key's topic, or fails if another topic has. The answer is not kept: a
   * claim goes when its table is replaced, and after 30 days.
   */
  void claim(ChannelName name, ChannelKey key) {
    making.get(
        new Claim(
            name,
            new ChannelKey(key.table(), key.topic(), 0, key.generation(), key.renamed(), false)));
  }

  private Holder make(Claim claim) {
    ChannelName name = claim.name();
    ChannelKey key = claim.key();
    // Looking first leaves an established topic undisturbed. Looking again catches a race.
    Holder holder = holder(name, key);
    if (holder == Holder.NOBODY || holder == Holder.ANOTHER_CONNECTOR) {
      open(key.table(), name.claim(key, connector), key.topic());
      holder = holder(name, key);
    }
    if (holder == Holder.ANOTHER_TOPIC) {
      throw Failure.fatal(
          ("Topic %s would share channels such as %s on table %s with another topic, since"
                  + " Snowflake ignores letter case in their names. Give it a table of its own, or"
                  + " a number in firn.generation that the other does not have, such as %s:%d.")
              .formatted(
                  key.topic(), name.of(key), key.table(), key.topic(), key.generation() + 1));
    }
    return holder;
  }

  private void open(TableName table, String name, String topic) {
    try {
      service.open(table, name, topic).close();
    } catch (Failure e) {
      // The connector's other tasks make the same claim at the same time.
      if (e.kind() != Failure.Kind.CHANNEL_TAKEN) {
        throw e;
      }
    }
  }

  Holder holder(ChannelName name, ChannelKey key) {
    List<String> claims = catalog.startingWith(key.table(), name.claims(key)).names(name.service());
    if (claims.isEmpty()) {
      return Holder.NOBODY;
    }
    if (!claims.stream().allMatch(claim -> claim.startsWith(name.topicClaims(key)))) {
      return Holder.ANOTHER_TOPIC;
    }
    if (!claims.contains(name.claim(key, connector))) {
      return Holder.ANOTHER_CONNECTOR;
    }
    return claims.size() == 1 ? Holder.THIS_CONNECTOR : Holder.SHARED;
  }
}
