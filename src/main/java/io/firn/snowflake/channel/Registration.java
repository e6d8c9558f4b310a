package io.firn.snowflake.channel;

import io.firn.row.Names;
import io.firn.snowflake.SnowflakeSettings.Service;
import java.util.Arrays;
import java.util.Locale;

/**
 * An ownership channel, and what its token says of the connector that it names. The token is a
 * stored format: {@code running 3F2A9C01B7D4 ORDERS_SINK new-sink} holds the last four of these.
 *
 * @param channel in upper case
 * @param selection see {@link io.firn.snowflake.MigrationSettings#selection}
 * @param prefix what stands for the connector in its channels' names. A successor keeps it.
 */
record Registration(
    Service service,
    String channel,
    State state,
    String selection,
    String prefix,
    String connector) {

  enum State {
    RUNNING,
    /** Its tasks have stopped, which is all that Snowflake can know of a deleted connector. */
    STOPPED,
    /** Another connector has its position now. */
    REPLACED,
    /** Release 0.1.0 wrote only the topic. */
    UNKNOWN,
    /** There is no token: the connector has not been admitted, and has stored nothing. */
    PENDING
  }

  static Registration of(ChannelCatalog.Entry entry) {
    String token = entry.token() == null ? "" : entry.token();
    String[] parts = token.split(" ", 4);
    State state =
        Arrays.stream(State.values())
            .filter(each -> parts.length == 4 && each.name().equals(Names.fold(parts[0])))
            .findAny()
            .orElse(null);
    return state == null
        ? new Registration(
            entry.service(),
            entry.name(),
            token.isEmpty() ? State.PENDING : State.UNKNOWN,
            "-",
            "",
            "-")
        : new Registration(entry.service(), entry.name(), state, parts[1], parts[2], parts[3]);
  }

  String token() {
    return String.join(" ", state.name().toLowerCase(Locale.ROOT), selection, prefix, connector);
  }

  Registration with(State newState, String newPrefix) {
    return new Registration(service, channel, newState, selection, newPrefix, connector);
  }

  /** Whether its connector has a position in the channels that it stands for. */
  boolean holdsPosition() {
    return state != State.REPLACED && state != State.PENDING;
  }

  /** Whether both channels name the same connector. */
  boolean sameConnector(Registration other) {
    return channel.endsWith(other.channel.substring(other.channel.lastIndexOf('_')));
  }

  /** Whether both stand for the same row channels. */
  boolean sameChannels(Registration other) {
    return service == other.service
        && channel.startsWith(other.channel.substring(0, other.channel.lastIndexOf('_')));
  }
}
