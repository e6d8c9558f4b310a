/** Gives a column another type, and moves rescued values into their columns. */
@NullMarked
package io.firn.snowflake.retype;

import org.jspecify.annotations.NullMarked;
