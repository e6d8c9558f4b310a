/** Both Snowpipe Streaming services, over one registry of channels. */
@NullMarked
package io.firn.tools.emulator.streaming;

import org.jspecify.annotations.NullMarked;
