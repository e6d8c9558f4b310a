/** The journal, a Kafka topic of matches and alerts: its operations and its stored format. */
@NullMarked
package io.firn.alert.journal;

import org.jspecify.annotations.NullMarked;
