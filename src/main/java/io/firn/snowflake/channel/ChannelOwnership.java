package io.firn.snowflake.channel;

import io.firn.common.Failure;
import io.firn.delivery.ChannelKey;
import io.firn.row.TableName;
import io.firn.snowflake.SingleFlight;
import java.util.List;

/**
 * Records which topic and connector use a channel name on a table. A token does not say whose it
 * is, and topics such as {@code orders} and {@code Orders} get the same channel names, perhaps on
 * different workers. So before a topic's channels are opened, an ownership channel is: one that
 * carries no rows, and whose name identifies the topic and the connector.
 */
final class ChannelOwnership {
  private final ChannelCatalog catalog;
  private final StreamingService service;
  private final String connector;
  private final SingleFlight<Registration, Owner> registrations =
      new SingleFlight<>(this::register);

  /** Who has registered a channel name. */
  enum Owner {
    NOBODY,
    THIS_CONNECTOR,
    /** This connector and another, for the same topic. */
    SHARED,
    ANOTHER_CONNECTOR,
    ANOTHER_TOPIC
  }

  /** The key is that of the topic's first partition, and stands for them all. */
  private record Registration(ChannelName name, ChannelKey key) {}

  ChannelOwnership(ChannelCatalog catalog, StreamingService service, String connector) {
    this.catalog = catalog;
    this.service = service;
    this.connector = connector;
  }

  /**
   * Registers the name for the key's topic, or fails if another topic has. The result is not
   * cached, since Snowflake drops a channel when its table is replaced, and after 30 idle days.
   */
  void register(ChannelName name, ChannelKey key) {
    registrations.get(
        new Registration(
            name,
            new ChannelKey(key.table(), key.topic(), 0, key.generation(), key.renamed(), false)));
  }

  private Owner register(Registration registration) {
    ChannelName name = registration.name();
    ChannelKey key = registration.key();
    // The first look keeps a newcomer from registering over a topic that already has the name.
    // The second finds two topics that registered at the same moment.
    Owner owner = owner(name, key);
    if (owner == Owner.NOBODY || owner == Owner.ANOTHER_CONNECTOR) {
      open(key.table(), name.ownershipChannel(key, connector), key.topic());
      owner = owner(name, key);
    }
    if (owner == Owner.ANOTHER_TOPIC) {
      throw Failure.fatal(
          ("Topic %s would share channels such as %s on table %s with another topic, since"
                  + " Snowflake ignores letter case in their names. Give it a table of its own, or"
                  + " a number in firn.generation that the other does not have, such as %s:%d.")
              .formatted(
                  key.topic(), name.of(key), key.table(), key.topic(), key.generation() + 1));
    }
    return owner;
  }

  private void open(TableName table, String name, String topic) {
    try {
      service.open(table, name, topic).close();
    } catch (Failure e) {
      // The connector's other tasks open the same channel at the same time.
      if (e.kind() != Failure.Kind.CHANNEL_TAKEN) {
        throw e;
      }
    }
  }

  Owner owner(ChannelName name, ChannelKey key) {
    List<String> registered =
        catalog
            .startingWith(name.service(), key.table(), name.ownershipPrefix(key))
            .map(ChannelCatalog.Entry::name)
            .toList();
    if (registered.isEmpty()) {
      return Owner.NOBODY;
    }
    if (!registered.stream().allMatch(each -> each.startsWith(name.topicOwnershipPrefix(key)))) {
      return Owner.ANOTHER_TOPIC;
    }
    if (!registered.contains(name.ownershipChannel(key, connector))) {
      return Owner.ANOTHER_CONNECTOR;
    }
    return registered.size() == 1 ? Owner.THIS_CONNECTOR : Owner.SHARED;
  }
}
