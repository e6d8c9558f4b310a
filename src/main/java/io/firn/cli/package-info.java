/** The firn command. */
@NullMarked
package io.firn.cli;

import org.jspecify.annotations.NullMarked;
