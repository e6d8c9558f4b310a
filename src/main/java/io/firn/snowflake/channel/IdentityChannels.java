package io.firn.snowflake.channel;

import io.firn.common.Failure;
import io.firn.common.Sql;
import io.firn.delivery.ChannelKey;
import io.firn.row.Names;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.sql.SqlSession;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a topic's identity as the token of a channel that carries no rows, so that the tokens of
 * the others stay plain offsets. Its name is a stored format, made of hashes of the topic with its
 * generation, of the stem of the topic's channel names, and of the connector.
 */
final class IdentityChannels {
  private record Listed(String table, String name, @Nullable String token) {}

  private final SnowflakeSettings settings;
  private final SqlSession session;
  private final StreamingService service;
  private final String ofConnector;

  IdentityChannels(
      SnowflakeSettings settings, SqlSession session, StreamingService service, String connector) {
    this.settings = settings;
    this.session = session;
    this.service = service;
    ofConnector = "_C" + ChannelName.hash(connector);
  }

  /** Those of this connector on either service, and of any other that had the same row channels. */
  List<String> read(ChannelName name, ChannelKey key, boolean anyTable) {
    String table = key.table().name();
    return session
        .query(
            "list the channels of " + key.table(),
            Sql.show("CHANNELS", ofTopic(key) + "%", settings.qualifiedSchema(key.table())),
            row ->
                new Listed(
                    String.valueOf(row.getString("table_name")),
                    Names.fold(Names.normalize(row.getString("name"))),
                    row.getString("offset_token")))
        .stream()
        .filter(
            listed -> {
              boolean own = listed.name().endsWith(ofConnector);
              boolean sameTable =
                  listed.table().equalsIgnoreCase(table) || listed.table().equals(Sql.quote(table));
              return sameTable ? (own || listed.name().contains(ofStem(name))) : (own && anyTable);
            })
        .map(listed -> listed.token() == null ? "" : listed.token())
        .filter(token -> !token.isEmpty())
        .distinct()
        .toList();
  }

  void write(ChannelName name, ChannelKey key, String identity) {
    try {
      service.open(key.table(), ofTopic(key) + ofStem(name) + ofConnector, identity).close();
    } catch (Failure e) {
      // The connector's other tasks write the same at the same time.
      if (e.kind() != Failure.Kind.CHANNEL_TAKEN) {
        throw e;
      }
    }
  }

  private static String ofTopic(ChannelKey key) {
    return "FIRN_LOG_T" + ChannelName.hash(key.topic() + " " + key.generation());
  }

  private static String ofStem(ChannelName name) {
    return "_S" + ChannelName.hash(Names.fold(name.stem()));
  }
}
