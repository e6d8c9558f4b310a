/** A record becomes a row: names, types and metadata. No I/O. */
@NullMarked
package io.firn.row;

import org.jspecify.annotations.NullMarked;
