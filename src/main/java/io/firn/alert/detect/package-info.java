/** Reads the journal, keeps the windows, and raises alerts back into the journal. */
@NullMarked
package io.firn.alert.detect;

import org.jspecify.annotations.NullMarked;
