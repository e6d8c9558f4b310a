/** The emulator's loopback HTTP server. */
@NullMarked
package io.firn.emulator.http;

import org.jspecify.annotations.NullMarked;
