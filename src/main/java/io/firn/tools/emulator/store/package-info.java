/** What the emulator keeps, in one DuckDB file: tables, their values and the catalog. */
@NullMarked
package io.firn.tools.emulator.store;

import org.jspecify.annotations.NullMarked;
