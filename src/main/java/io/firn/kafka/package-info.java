/**
 * Firn's own Kafka clients, which keep the journal and describe the connector's topics. {@link
 * io.firn.kafka.KafkaClients} is the way in.
 */
@NullMarked
package io.firn.kafka;

import org.jspecify.annotations.NullMarked;
