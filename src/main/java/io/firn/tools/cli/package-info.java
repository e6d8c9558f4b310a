/** The firn command. */
@NullMarked
package io.firn.tools.cli;

import org.jspecify.annotations.NullMarked;
