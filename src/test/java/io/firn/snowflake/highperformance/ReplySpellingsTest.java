package io.firn.snowflake.highperformance;

import static io.firn.common.Failure.Kind.CHANNEL_TAKEN;
import static io.firn.snowflake.Client.TABLE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.firn.delivery.Channel;
import io.firn.schema.TableShape;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.account.Snowflake;
import io.firn.snowflake.channel.StreamingService;
import io.firn.testing.Account;
import io.firn.tools.sandbox.EmulatedAccount;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Where Snowflake's documentation has two spellings of a reply, the emulator uses the other. */
class ReplySpellingsTest {
  private HttpServer server;
  private Snowflake snowflake;

  @BeforeEach
  void start() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::answer);
    server.start();
    Map<String, String> settings =
        new HashMap<>(EmulatedAccount.of(server.getAddress().getPort(), Account.KEYS).settings());
    settings.put(SnowflakeSettings.SERVICE, "high_performance");
    snowflake = new Snowflake(SnowflakeSettings.of(settings), "sink");
  }

  @AfterEach
  void stop() {
    snowflake.close();
    server.stop(0);
  }

  @Test
  void takesTheSpellingsOfTheApiReference() {
    StreamingService service = snowflake.streaming();
    Channel channel = service.open(TABLE, "c", null);
    assertThat(service.status(List.of(channel)))
        .containsExactly(new Channel.Status("4", 3, "bad", null));

    TableShape shape = new TableShape(TABLE, List.of(), false);
    channel.append(shape, Collections.singletonList(new Object[0]), row -> "5");
    service.flush(Duration.ofMinutes(2));
    assertThat(service.status(List.of(channel)).get(0).failure().kind()).isEqualTo(CHANNEL_TAKEN);
  }

  private void answer(HttpExchange exchange) throws IOException {
    String path = exchange.getRequestURI().getPath();
    String status =
        "{'channel_name':'C','channel_status_code':'ACTIVE','last_committed_offset_token':'4'";
    int code = 200;
    String body;
    if (path.endsWith("/hostname")) {
      body = "{'hostname':'127.0.0.1'}";
    } else if (path.endsWith("/token")) {
      body = "{'token':'scoped'}";
    } else if (!"Bearer scoped".equals(exchange.getRequestHeaders().getFirst("Authorization"))) {
      code = 401;
      body = "{}";
    } else if (path.endsWith("/rows")) {
      code = 400;
      body = "{'error_code':'STALE_CONTINUATION_TOKEN_SEQUENCER'}";
    } else if (path.endsWith("status")) {
      body =
          "{'channel_statuses':{'C':" + status + ",'rows_errors':3,'last_error_message':'bad'}}}";
    } else {
      body = "{'next_continuation_token':'0_1','channel_status':" + status + "}}";
    }
    try (exchange) {
      byte[] bytes = body.replace('\'', '"').getBytes(UTF_8);
      exchange.sendResponseHeaders(code, bytes.length);
      exchange.getResponseBody().write(bytes);
    }
  }
}
