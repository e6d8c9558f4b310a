/** Everything that goes over JDBC: sessions, tables, views and the table of alerts. */
@NullMarked
package io.firn.snowflake.sql;

import org.jspecify.annotations.NullMarked;
