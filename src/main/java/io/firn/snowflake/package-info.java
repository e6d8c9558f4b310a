/** One account, over JDBC and both streaming services. Nothing else uses its libraries. */
@NullMarked
package io.firn.snowflake;

import org.jspecify.annotations.NullMarked;
