/** What Snowflake does with single values: casts, times and semi-structured data. */
@NullMarked
package io.firn.tools.emulator.value;

import org.jspecify.annotations.NullMarked;
