/** The credentials with which Firn logs in: a key pair or OAuth. */
@NullMarked
package io.firn.snowflake.auth;

import org.jspecify.annotations.NullMarked;
