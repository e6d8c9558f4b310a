/** A table's shape, and what to change for a row to fit. */
@NullMarked
package io.firn.schema;

import org.jspecify.annotations.NullMarked;
