/** Change data capture: Debezium's events as rows, and the view of each key's current row. */
@NullMarked
package io.firn.cdc;

import org.jspecify.annotations.NullMarked;
