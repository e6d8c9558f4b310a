/** The protocol of Snowflake's JDBC driver. */
@NullMarked
package io.firn.tools.emulator.jdbc;

import org.jspecify.annotations.NullMarked;
