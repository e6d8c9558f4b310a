/** Connect's entry points and settings. */
@NullMarked
package io.firn.connect;

import org.jspecify.annotations.NullMarked;
