package io.firn.snowflake.classic;

import static io.firn.common.Failure.Kind.FATAL;
import static io.firn.common.Failure.Kind.TRY_LATER;
import static org.assertj.core.api.Assertions.assertThat;

import net.snowflake.ingest.utils.ErrorCode;
import net.snowflake.ingest.utils.SFException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SdkErrorsTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "not authorized",
        "Outdated Client",
        "Channel limit exceeded",
        "status_code=6",
        "status code 20",
        "HTTP Status: 403"
      })
  void aNameInAMessageDecidesNothing(String name) {
    String body = "{ \"status_code\" : 10, \"message\" : \"Table %s is busy.\" }".formatted(name);
    for (SFException e :
        new SFException[] {
          new SFException(ErrorCode.OPEN_CHANNEL_FAILURE, "HTTP Status: 400 ErrorBody: " + body),
          new SFException(ErrorCode.OPEN_CHANNEL_FAILURE, "Table " + name + " is busy"),
          new SFException(ErrorCode.INVALID_CHANNEL, "DB.S.\"" + name + "\".C", "timeout")
        }) {
      assertThat(SdkErrors.refusesObject(e)).as(e.getMessage()).isFalse();
      assertThat(SdkErrors.refusesLogin(e)).as(e.getMessage()).isFalse();
      assertThat(SdkErrors.classify("C", e).kind()).as(e.getMessage()).isEqualTo(TRY_LATER);
    }
  }

  @Test
  void theServersOwnWordingCountsWhereThereIsNoCode() {
    assertThat(
            SdkErrors.refusesObject(open("The supplied table does not exist or is not authorized")))
        .isTrue();
    assertThat(SdkErrors.classify("C", open("Outdated Client SDK. Please update")).kind())
        .isEqualTo(FATAL);
  }

  private static SFException open(String message) {
    return new SFException(ErrorCode.OPEN_CHANNEL_FAILURE, message);
  }
}
