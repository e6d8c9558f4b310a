/** A broker, a Connect worker and the emulator as local processes. */
@NullMarked
package io.firn.sandbox;

import org.jspecify.annotations.NullMarked;
