/** A partition's progress: tokens, rewinds, recovery and back-pressure. */
@NullMarked
package io.firn.delivery;

import org.jspecify.annotations.NullMarked;
