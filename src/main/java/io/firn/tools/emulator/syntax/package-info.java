/** Reads Snowflake's SQL into trees. */
@NullMarked
package io.firn.tools.emulator.syntax;

import org.jspecify.annotations.NullMarked;
