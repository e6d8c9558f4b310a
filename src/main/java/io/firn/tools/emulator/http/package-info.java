/** The emulator's loopback HTTP server. */
@NullMarked
package io.firn.tools.emulator.http;

import org.jspecify.annotations.NullMarked;
