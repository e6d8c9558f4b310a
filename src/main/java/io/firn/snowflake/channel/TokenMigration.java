package io.firn.snowflake.channel;

import io.firn.delivery.ChannelKey;
import io.firn.snowflake.MigrationSettings;
import io.firn.snowflake.MigrationSettings.Migration;
import io.firn.snowflake.SnowflakeSettings.Service;
import io.firn.snowflake.channel.ChannelOwnership.Owner;
import java.util.ArrayList;
import java.util.List;

/**
 * Decides what a connector's channels are called, and which earlier channel a new one inherits its
 * token from. It does no I/O: {@link PartitionChannels} acts on what it decides.
 *
 * <p>For example, connector {@code sink} stored offsets 0 to 99 through the classic channel {@code
 * orders_0} and then moved to the high-performance service. Its channel there, {@code
 * SINK_orders_0}, has no token. It inherits 99, so the first row that it sends is offset 100.
 */
record TokenMigration(Service service, MigrationSettings settings, String connector) {
  /** What the name of an earlier channel says about whose token it holds. */
  enum NameMatch {
    /** The name that this connector has, or would have, on the classic service. */
    OWN,
    /** Only this connector and topic can have used the name. */
    CERTAIN,
    /** Another connector or topic may have used the name. */
    AMBIGUOUS,
    /** The settings say not to inherit from this name. */
    EXCLUDED
  }

  enum Decision {
    INHERIT,
    IGNORE,
    /** Only {@code firn.channel.takeover} can say. */
    ASK_USER
  }

  /** A name under which a partition's token may have been kept before. */
  record Predecessor(ChannelName name, NameMatch match) {}

  /**
   * Whether to inherit a predecessor's token. A recorded owner is better evidence than the name.
   * Snowflake's own connector records none, so for its channels the name and the settings decide.
   */
  Decision decide(Predecessor predecessor, Owner owner) {
    boolean skipped =
        predecessor.name().service() != service && settings.migration() == Migration.SKIP;
    NameMatch match = skipped ? NameMatch.EXCLUDED : predecessor.match();
    return switch (owner) {
      case THIS_CONNECTOR, SHARED -> Decision.INHERIT;
      case ANOTHER_TOPIC, SECOND_CONNECTOR -> Decision.IGNORE;
      case ANOTHER_CONNECTOR -> match == NameMatch.OWN ? Decision.INHERIT : Decision.IGNORE;
      case NOBODY ->
          switch (match) {
            case OWN, CERTAIN -> Decision.INHERIT;
            case AMBIGUOUS -> Decision.ASK_USER;
            case EXCLUDED -> Decision.IGNORE;
          };
    };
  }

  /** Whether it is an error if a channel with no token has no classic predecessor. */
  boolean requiresClassicPredecessor(ChannelKey key) {
    return service != Service.CLASSIC
        && settings.migration() == Migration.STRICT
        && key.generation() == 0
        && !key.bookmark();
  }

  ChannelName name(String topic) {
    return service == Service.CLASSIC
        ? classicName(topic)
        : ChannelName.highPerformance(connector, topic);
  }

  ChannelName classicName(String topic) {
    return settings.prefixed() ? ChannelName.prefixed(connector, topic) : ChannelName.plain(topic);
  }

  /** A classic name comes with or without the connector's. This is the form that is not in use. */
  Predecessor otherClassicName(String topic, NameMatch atBest) {
    // A plain name may be that of a second connector, which is what the prefix is for.
    return settings.prefixed()
        ? new Predecessor(ChannelName.plain(topic), NameMatch.AMBIGUOUS)
        : new Predecessor(
            ChannelName.prefixed(connector, topic),
            settings.fromPrefixed() ? atBest : NameMatch.EXCLUDED);
  }

  /** In the order to try them: the one that would have been written last comes first. */
  List<Predecessor> predecessors(ChannelKey key) {
    String topic = key.topic();
    List<Predecessor> names = new ArrayList<>();
    if (service != Service.CLASSIC) {
      names.add(new Predecessor(classicName(topic), NameMatch.OWN));
    }
    names.add(otherClassicName(topic, NameMatch.CERTAIN));
    // Snowflake's connector names channels after the transformed topic; Firn never does.
    String renamed = key.renamed().topic();
    if (key.generation() == 0 && !key.bookmark() && !renamed.equalsIgnoreCase(topic)) {
      NameMatch match = key.renamed().unambiguous() ? NameMatch.CERTAIN : NameMatch.AMBIGUOUS;
      if (service != Service.CLASSIC) {
        names.add(0, new Predecessor(name(renamed), match));
      }
      names.add(new Predecessor(classicName(renamed), match));
      names.add(otherClassicName(renamed, match));
    }
    return names;
  }
}
