/** A broker, a Connect worker and the emulator as local processes. */
@NullMarked
package io.firn.tools.sandbox;

import org.jspecify.annotations.NullMarked;
