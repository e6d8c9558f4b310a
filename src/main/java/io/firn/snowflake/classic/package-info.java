/** The classic service, through Snowflake's ingest SDK. */
@NullMarked
package io.firn.snowflake.classic;

import org.jspecify.annotations.NullMarked;
