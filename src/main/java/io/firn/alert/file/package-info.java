/** Reads rules and lists from YAML and other files, and reads them again when they change. */
@NullMarked
package io.firn.alert.file;

import org.jspecify.annotations.NullMarked;
