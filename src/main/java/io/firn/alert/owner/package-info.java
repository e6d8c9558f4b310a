/**
 * Owns a partition of the journal: claims it, restores its state, and feeds the detector and the
 * outbox.
 */
@NullMarked
package io.firn.alert.owner;

import org.jspecify.annotations.NullMarked;
