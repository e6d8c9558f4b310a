package io.firn.tools.emulator.streaming;

import io.firn.tools.emulator.store.Name;

/**
 * A channel as clients name it. The two services keep separate channels and tokens.
 *
 * @param piped whether it belongs to the table's default pipe, on the high-performance service
 */
record ChannelId(Name table, boolean piped, String name) {
  static final String PIPE_SUFFIX = "-STREAMING";

  String pipe() {
    return table.last() + PIPE_SUFFIX;
  }
}
