package io.firn.alert;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.Courier.Reply;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class HttpCourierTest {
  private final StandIns standIns = new StandIns();
  private final Map<String, String> settings = standIns.settings();

  HttpCourierTest() throws IOException {}

  @AfterEach
  void stop() {
    standIns.close();
  }

  @Test
  void theLargestAlertFitsEveryDestinationAndOnlyTheWebhookGetsTheRecord() {
    String message = "<!channel> " + "&😀".repeat(1300);
    Alert alert = alert(message, "\"" + "card".repeat(199_000) + "\"");
    for (String name : List.of("oncall", "chat", "siem")) {
      assertThat(courier().send(name, alert)).as(name).isEqualTo(Reply.SENT);
    }
    assertThat(standIns.slack.get(0).path("text").asText()).contains("&lt;!channel&gt;");
    assertThat(standIns.pagerDuty.get(0).path("dedup_key").asText()).isEqualTo("id");
    assertThat(standIns.slack + " " + standIns.pagerDuty).doesNotContain("card");
    assertThat(standIns.webhook.get(0).path("message").asText()).isEqualTo(message);
    assertThat(standIns.webhook.get(0).path("record_content").asText()).hasSize(796_000);
  }

  @Test
  void aSummaryReachesEveryDestination() {
    var summary = new Courier.Summary("id", "c", "error", Instant.EPOCH, Map.of("r", 99_000L));
    for (String name : List.of("oncall", "chat", "siem")) {
      assertThat(courier().send(name, summary)).as(name).isEqualTo(Reply.SENT);
    }
    assertThat(standIns.slack.get(0).path("text").asText()).contains("r: 99000");
    assertThat(standIns.webhook.get(0).at("/held_back/r").asLong()).isEqualTo(99_000);
  }

  @ParameterizedTest
  @CsvSource({"429,TRY_LATER", "503,TRY_LATER", "400,REFUSED", "410,REFUSED", "307,REFUSED"})
  void onlyWhatMayPassIsRetriedAndNoRedirectIsFollowed(int status, Reply.Kind kind) {
    settings.put("firn.alerts.destinations.siem.url", standIns.url("/" + status));
    Reply reply = courier().send("siem", alert("m", null));
    assertThat(reply.kind()).isEqualTo(kind);
    assertThat(reply.delay()).isEqualTo(Duration.ofSeconds(kind == Reply.Kind.REFUSED ? 0 : 1));
    assertThat(standIns.webhook).isEmpty();
  }

  @Test
  void anUnreachableDestinationIsReportedWithoutItsUrl() {
    standIns.close();
    assertThat(courier().send("chat", alert("m", null)))
        .isEqualTo(Reply.tryLater("ConnectException"));
  }

  private Courier courier() {
    return new HttpCourier(new AlertSettings(Rig.config(settings)).destinations());
  }

  private static Alert alert(String message, String content) {
    String context = "[{\"NOTE\":\"" + "<".repeat(15_000) + "\"}]";
    return new Alert(
        "id",
        "c",
        "r",
        "critical",
        message,
        null,
        Instant.EPOCH,
        "t",
        0,
        0,
        null,
        content,
        context);
  }
}
