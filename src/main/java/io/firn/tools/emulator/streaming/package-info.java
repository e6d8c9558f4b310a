/** The endpoints of both Snowpipe Streaming services, and the faults that tests inject. */
@NullMarked
package io.firn.tools.emulator.streaming;

import org.jspecify.annotations.NullMarked;
