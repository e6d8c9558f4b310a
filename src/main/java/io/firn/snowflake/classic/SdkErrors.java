package io.firn.snowflake.classic;

import io.firn.common.Failure;
import io.firn.snowflake.channel.StreamingChannel;
import io.firn.snowflake.channel.StreamingService;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.snowflake.ingest.utils.ErrorCode;
import net.snowflake.ingest.utils.SFException;

/**
 * Reads the SDK's exceptions. Their messages hold the server's status code, or only its wording.
 * They also quote the names of tables and channels, which can be any text. So each pattern matches
 * from the message's start, and only where the SDK itself puts a code or the server's first words.
 */
final class SdkErrors {
  private static final String REQUEST = "(?:[\\w ]+ request failed: )?(?:[\\w.]+Exception: )?";
  private static final String INVALID =
      "Channel .* is invalid and might contain uncommitted rows, .* invalidation cause: \"";

  private static final Pattern HTTP_STATUS = Pattern.compile(REQUEST + "HTTP Status: (\\d+)");
  private static final Pattern STATUS_CODE =
      Pattern.compile(
          REQUEST
              + "HTTP Status: \\d+ ErrorBody: \\{ ?\"status_code\" ?: ?(\\d+)"
              + "|Get channel status indicates Channel .* is invalid with status code (\\d+)"
              + "|"
              + INVALID
              + "Channel has .*, channel_sequencer=\\d+, status_code=(\\d+)");

  private static final Cause TAKEN =
      new Cause(Set.of("20"), INVALID + "Old channel removed from cache");
  private static final Cause NOT_AUTHORIZED =
      new Cause(
          Set.of("4", "8", "9"),
          REQUEST + "The supplied (table|database|schema) does not exist or is not authorized");
  private static final Cause UNSUPPORTED =
      new Cause(
          Set.of("5", "6", "43"),
          REQUEST
              + "(Channel limit exceeded|Snowpipe Streaming is not supported on the type of table|Outdated Client)");

  /** Some status codes, and the wording that stands for them in a message that has no code. */
  private record Cause(Set<String> codes, String wording) {
    boolean explains(RuntimeException e) {
      String message = message(e);
      Matcher code = STATUS_CODE.matcher(message);
      return code.lookingAt()
          ? IntStream.rangeClosed(1, code.groupCount())
              .mapToObj(code::group)
              .filter(Objects::nonNull)
              .anyMatch(codes::contains)
          : Pattern.compile(wording).matcher(message).lookingAt();
    }
  }

  private SdkErrors() {}

  /** After a 401, or when it cannot renew an OAuth token, the SDK throws a SecurityException. */
  static boolean refusesLogin(RuntimeException e) {
    Matcher http = HTTP_STATUS.matcher(message(e));
    return e instanceof SecurityException || (http.lookingAt() && http.group(1).equals("403"));
  }

  static boolean refusesObject(RuntimeException e) {
    return NOT_AUTHORIZED.explains(e);
  }

  static Failure classify(String channel, RuntimeException e) {
    if (e instanceof Failure failure) {
      return failure;
    }
    if (TAKEN.explains(e)) {
      return StreamingChannel.taken(channel);
    }
    if (UNSUPPORTED.explains(e)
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
