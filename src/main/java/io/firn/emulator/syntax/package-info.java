/** Reads Snowflake's SQL into trees. */
@NullMarked
package io.firn.emulator.syntax;

import org.jspecify.annotations.NullMarked;
