package io.firn.snowflake.classic;

import io.firn.common.Failure;
import io.firn.snowflake.channel.StreamingChannel;
import io.firn.snowflake.channel.StreamingService;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import net.snowflake.ingest.utils.ErrorCode;
import net.snowflake.ingest.utils.SFException;

/**
 * Reads the SDK's exceptions. Their messages hold the server's status code, or only its wording.
 */
final class SdkErrors {
  private static final Pattern TAKEN = status("20", "Old channel removed from cache");
  private static final Pattern NOT_AUTHORIZED = status("4|8|9", "not authorized");
  private static final Pattern UNSUPPORTED =
      status("5|6|43", "Channel limit exceeded|not supported on the type of table|Outdated Client");

  private SdkErrors() {}

  private static Pattern status(String codes, String wording) {
    return Pattern.compile("status[_ ]code[\"=: ]+(" + codes + ")\\b|" + wording);
  }

  /** After a 401, or when it cannot renew an OAuth token, the SDK throws a SecurityException. */
  static boolean refusesLogin(RuntimeException e) {
    return e instanceof SecurityException || message(e).contains("HTTP Status: 403");
  }

  static boolean refusesObject(RuntimeException e) {
    return NOT_AUTHORIZED.matcher(message(e)).find();
  }

  static Failure classify(String channel, RuntimeException e) {
    if (e instanceof Failure failure) {
      return failure;
    }
    if (TAKEN.matcher(message(e)).find()) {
      return StreamingChannel.taken(channel);
    }
    if (UNSUPPORTED.matcher(message(e)).find()
        || is(e, ErrorCode.UNKNOWN_DATA_TYPE, ErrorCode.UNSUPPORTED_DATA_TYPE)) {
      return new StreamingService.Unsupported(
          "The classic service cannot write through channel %s: %s Change the table, or set firn.service=high_performance."
              .formatted(channel, message(e)),
          e);
    }
    return Failure.tryLater("Channel " + channel + ": " + message(e), e);
  }

  static boolean is(RuntimeException e, ErrorCode... codes) {
    return e instanceof SFException sdk && Stream.of(codes).anyMatch(sdk::isErrorCode);
  }

  static String message(Throwable e) {
    return (e.getMessage() == null ? e.toString() : e.getMessage()).replaceAll("\\s+", " ");
  }
}
