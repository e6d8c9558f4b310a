/** The detector: windows, quiet periods and the horizon. It does no I/O. */
@NullMarked
package io.firn.alert.detect;

import org.jspecify.annotations.NullMarked;
