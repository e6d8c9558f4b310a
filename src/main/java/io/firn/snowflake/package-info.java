/** Login, SQL and the two streaming services. Only this imports Snowflake's libraries. */
@NullMarked
package io.firn.snowflake;

import org.jspecify.annotations.NullMarked;
