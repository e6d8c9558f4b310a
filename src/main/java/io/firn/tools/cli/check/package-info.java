/** {@code firn check}: finds what would stop a connector, and changes nothing. */
@NullMarked
package io.firn.tools.cli.check;

import org.jspecify.annotations.NullMarked;
