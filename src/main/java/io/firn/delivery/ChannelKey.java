package io.firn.delivery;

import io.firn.row.TableName;

/**
 * What identifies a channel; {@link Channels} derives its name from this.
 *
 * @param topic the original topic, before any transform
 * @param generation the topic's entry in {@code firn.generation}, or 0
 * @param renamed the topic after the transforms, under which Snowflake's connector kept its token
 * @param bookmark true for the channel without rows in which release 0.1.0 kept a second mark
 */
public record ChannelKey(
    TableName table,
    String topic,
    int partition,
    int generation,
    Renamed renamed,
    boolean bookmark) {

  /**
   * A topic's name after the transforms, which may be its own.
   *
   * @param unambiguous whether no other topic of this connector can have been given that name
   */
  public record Renamed(String topic, boolean unambiguous) {}

  public ChannelKey asBookmark() {
    return new ChannelKey(table, topic, partition, generation, renamed, true);
  }
}
