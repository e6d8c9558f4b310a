package io.firn.delivery;

import io.firn.common.Failure;
import org.jspecify.annotations.Nullable;

/**
 * A channel's offset token, as read from Snowflake. This is a stored format. Firn writes the offset
 * alone, such as {@code 41}, as Snowflake's own connector does. With rules, release 0.1.0 added a
 * colon and a mark.
 *
 * @param offset the original offset of the channel's last row, or -1 for none
 * @param mark where the alerting of release 0.1.0 had to resume, or null
 */
record OffsetToken(long offset, @Nullable String mark) {
  static final OffsetToken NONE = new OffsetToken(-1, null);

  static OffsetToken parse(@Nullable String text, String channel) {
    if (text == null) {
      return NONE;
    }
    int colon = text.indexOf(':');
    try {
      return colon < 0
          ? new OffsetToken(Long.parseLong(text), null)
          : new OffsetToken(Long.parseLong(text, 0, colon, 10), text.substring(colon + 1));
    } catch (NumberFormatException e) {
      throw Failure.fatal(
          ("Channel %s has the offset token '%s', which is not a Kafka offset, so another program"
                  + " wrote it. Set %s for the topic to give it channels of its own.")
              .formatted(channel, text, DeliverySettings.GENERATION));
    }
  }
}
