package io.firn.snowflake.channel;

import io.firn.common.Failure;
import io.firn.delivery.ChannelKey;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.SnowflakeSettings.Service;
import io.firn.snowflake.channel.Registration.State;
import java.util.List;
import java.util.function.Predicate;

/**
 * Decides what a new connector is to those that have loaded its topic into its table: their
 * successor, or a second connector beside them. It does no I/O.
 *
 * <p>Say connector A has stored offsets 0 to 99. If B is A under a new name, it must resume at 100,
 * or every row is doubled. If B keeps the records that A filters out, it must start at 0, or its
 * rows are lost. So B is taken for A's successor only if A has stopped and both select records in
 * the same way, and for a second connector only if A runs and they do not. Otherwise the user says.
 *
 * @param own the new connector's registration
 * @param others those of other connectors that hold a position
 */
record OtherConnectors(
    ChannelKey key, TokenMigration migration, Registration own, List<Registration> others) {

  /** Picks the other connectors out of all registrations for the key's topic and table. */
  static OtherConnectors among(
      List<Registration> all, ChannelKey key, TokenMigration migration, Registration own) {
    List<Registration> holding = all.stream().filter(Registration::holdsPosition).toList();
    List<Registration> stated = holding.stream().filter(r -> r.state() != State.UNKNOWN).toList();
    // A connector that was renamed under release 0.1.0 left its old registration behind.
    Predicate<Registration> outdated =
        r -> r.state() == State.UNKNOWN && stated.stream().anyMatch(r::sameChannels);
    return new OtherConnectors(
        key,
        migration,
        own,
        holding.stream().filter(outdated.negate()).filter(r -> !r.sameConnector(own)).toList());
  }

  /** Only those that have the very channels that the new connector would open. */
  OtherConnectors inOwnChannels() {
    return new OtherConnectors(key, migration, own, where(own::sameChannels));
  }

  /** Whether one of them runs, so that the decision would change if it were just being deleted. */
  boolean mayChange() {
    return migration.settings().decision(key.topic()) == null
        && others.stream().anyMatch(r -> r.state() == State.RUNNING);
  }

  /**
   * The registrations of the connector whose position the new one takes over, or none if it starts
   * in channels of its own. Throws if neither is safe.
   */
  List<Registration> predecessor() {
    Boolean adopt = migration.settings().decision(key.topic());
    List<Registration> sharing = where(own::sameChannels);
    List<Registration> alike = where(r -> r.selection().equals(own.selection()));
    if (Boolean.TRUE.equals(adopt) && !others.isEmpty()) {
      List<Registration> idle = where(r -> !runs(r));
      List<Registration> candidates =
          !sharing.isEmpty() ? sharing : !alike.isEmpty() ? alike : !idle.isEmpty() ? idle : others;
      if (sharing.isEmpty() && !isOneConnector(candidates)) {
        throw Failure.fatal(
            ("Several connectors have loaded topic %s into table %s, so %s cannot say whose position"
                    + " to adopt. Give this connector the name of the one that it replaces.")
                .formatted(key.topic(), key.table(), SnowflakeSettings.TAKEOVER));
      }
      return where(r -> candidates.stream().anyMatch(r::sameConnector));
    }
    List<Registration> stopped = alike.stream().filter(r -> !runs(r)).toList();
    if (adopt == null
        && isOneConnector(stopped)
        && sharing.stream().allMatch(stopped.get(0)::sameConnector)) {
      return where(stopped.get(0)::sameConnector);
    }
    List<Registration> doubtful =
        !sharing.isEmpty() || adopt != null
            ? sharing
            : where(r -> !isPlainBesidePrefixed(r) && (!runs(r) || alike.contains(r)));
    if (!doubtful.isEmpty()) {
      throw refusal(doubtful.get(0));
    }
    return List.of();
  }

  /** The prefix is how a user has always said that a classic connector is a second one. */
  private boolean isPlainBesidePrefixed(Registration other) {
    return migration.service() == Service.CLASSIC
        && migration.settings().prefixed()
        && other.channel().startsWith(ChannelName.plain(key.topic()).ownershipPrefix(key));
  }

  private boolean runs(Registration registration) {
    return !where(r -> r.sameConnector(registration) && r.state() == State.RUNNING).isEmpty();
  }

  private static boolean isOneConnector(List<Registration> some) {
    return !some.isEmpty() && some.stream().allMatch(some.get(0)::sameConnector);
  }

  private List<Registration> where(Predicate<Registration> condition) {
    return others.stream().filter(condition).toList();
  }

  Failure refusal(Registration other) {
    String who =
        other.state() == State.UNKNOWN
            ? "Another connector, last run by Firn 0.1.0, has loaded"
            : "Connector %s%s has loaded"
                .formatted(
                    other.connector(),
                    runs(other) ? ", which is running," : ", with other transforms or brokers,");
    String ownChannels = "";
    if (own.sameChannels(other)) {
      ownChannels =
          migration.service() == Service.CLASSIC && !migration.settings().prefixed()
              ? " and set " + SnowflakeSettings.PREFIX_CHANNELS + "=true"
              : " and give this connector another name";
    }
    return Failure.fatal(
        ("%s topic %s into table %s, so rows could be lost or doubled. If this connector replaces"
                + " it, delete that one and add %2$s:adopt to %s, to resume where it stopped. If"
                + " both are meant to load, add %2$s:ignore%s, to start from this connector's own"
                + " offsets.")
            .formatted(who, key.topic(), key.table(), SnowflakeSettings.TAKEOVER, ownChannels));
  }
}
