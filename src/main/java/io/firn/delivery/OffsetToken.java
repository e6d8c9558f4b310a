package io.firn.delivery;

import io.firn.common.Failure;
import org.jspecify.annotations.Nullable;

/**
 * A channel's offset token: {@code N}, or {@code N:mark} for a connector with alert rules. This is
 * a stored format, and the plain form is also that of Snowflake's own connector.
 *
 * @param offset the original offset of the channel's last row, or -1 for none
 * @param mark where alerting must resume, or null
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

  String text() {
    return mark == null ? Long.toString(offset) : offset + ":" + mark;
  }
}
