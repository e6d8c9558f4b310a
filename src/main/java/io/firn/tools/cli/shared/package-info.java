/** The options, config files and output that several commands share. */
@NullMarked
package io.firn.tools.cli.shared;

import org.jspecify.annotations.NullMarked;
