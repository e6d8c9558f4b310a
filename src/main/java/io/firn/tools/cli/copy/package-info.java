/** Copies a MySQL or MariaDB table into Snowflake, with no broker. */
@NullMarked
package io.firn.tools.cli.copy;

import org.jspecify.annotations.NullMarked;
