package io.firn.snowflake.channel;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.firn.delivery.ChannelKey;
import io.firn.row.Names;
import io.firn.snowflake.SnowflakeSettings.Service;

/**
 * One way of naming a topic's channels. These names are a stored format: changing one abandons the
 * tokens kept under it.
 *
 * <p>The names of Snowflake's connector all end in an underscore and digits. Nothing that Firn adds
 * ends so, and therefore no other topic's channel can have the same name.
 *
 * @param stem all that comes before the partition
 */
record ChannelName(Service service, String stem) {
  static ChannelName plain(String topic) {
    return new ChannelName(Service.CLASSIC, topic);
  }

  static ChannelName prefixed(String connector, String topic) {
    return new ChannelName(Service.CLASSIC, Names.derive(connector) + "_" + topic);
  }

  static ChannelName highPerformance(String connector, String topic) {
    return new ChannelName(
        Service.HIGH_PERFORMANCE, Names.fold(Names.derive(connector)) + "_" + topic);
  }

  String of(ChannelKey key) {
    return stem
        + "_"
        + key.partition()
        + (key.generation() == 0 ? "" : "_GEN" + key.generation())
        + (key.bookmark() ? "_BOOKMARK" : "");
  }

  /** How the name of every claim on this stem starts. Snowflake ignores the stem's letter case. */
  String claims(ChannelKey key) {
    return "FIRN_TOPIC_" + hash(Names.fold(stem) + " " + key.generation());
  }

  /** How the names of those claims start that were made for the key's topic, exactly as spelled. */
  String topicClaims(ChannelKey key) {
    return claims(key) + "_T" + hash(key.topic());
  }

  String claim(ChannelKey key, String connector) {
    return topicClaims(key) + "_C" + hash(connector);
  }

  private static String hash(String text) {
    return Names.fold(Hashing.sha256().hashString(text, UTF_8).toString().substring(0, 12));
  }
}
