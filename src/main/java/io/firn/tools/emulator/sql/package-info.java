/** Snowflake's SQL: parsed, checked, typed, and then run by DuckDB. */
@NullMarked
package io.firn.tools.emulator.sql;

import org.jspecify.annotations.NullMarked;
