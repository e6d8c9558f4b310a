/** The protocol of Snowflake's JDBC driver. */
@NullMarked
package io.firn.emulator.jdbc;

import org.jspecify.annotations.NullMarked;
