package io.firn.tools.emulator.channel;

import io.firn.tools.emulator.store.Name;

/**
 * A channel as clients name it. The two services keep separate channels and tokens.
 *
 * @param piped whether it belongs to the table's default pipe, on the high-performance service
 */
public record ChannelId(Name table, boolean piped, String name) {
  public static final String PIPE_SUFFIX = "-STREAMING";

  public String pipe() {
    return table.last() + PIPE_SUFFIX;
  }
}
