/**
 * Exactly-once delivery of rows: tokens, rewinds, recovery and back-pressure. Start at Delivery.
 */
@NullMarked
package io.firn.delivery;

import org.jspecify.annotations.NullMarked;
