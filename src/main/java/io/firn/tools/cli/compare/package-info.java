/** Compares two streams of records, in the database that holds them. */
@NullMarked
package io.firn.tools.cli.compare;

import org.jspecify.annotations.NullMarked;
