/**
 * The settings and credentials of an account, and what its subpackages share. Nothing outside them
 * uses Snowflake's libraries.
 */
@NullMarked
package io.firn.snowflake;

import org.jspecify.annotations.NullMarked;
