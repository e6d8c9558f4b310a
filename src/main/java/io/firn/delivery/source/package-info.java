/**
 * What delivery knows about the Kafka logs that it reads, beyond the records that Connect puts:
 * which topic of that name it is, where each log starts, and who committed the group's offsets.
 */
@NullMarked
package io.firn.delivery.source;

import org.jspecify.annotations.NullMarked;
