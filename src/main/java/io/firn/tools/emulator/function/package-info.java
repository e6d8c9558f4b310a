/** Snowflake's operators and functions, as typed DuckDB expressions. */
@NullMarked
package io.firn.tools.emulator.function;

import org.jspecify.annotations.NullMarked;
