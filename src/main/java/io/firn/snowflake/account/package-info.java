/** Puts the SQL sessions and both streaming services together for one task or command. */
@NullMarked
package io.firn.snowflake.account;

import org.jspecify.annotations.NullMarked;
