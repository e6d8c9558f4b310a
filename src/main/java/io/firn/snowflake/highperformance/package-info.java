/** The high-performance service, through its REST API. */
@NullMarked
package io.firn.snowflake.highperformance;

import org.jspecify.annotations.NullMarked;
