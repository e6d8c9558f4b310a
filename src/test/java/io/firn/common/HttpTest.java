package io.firn.common;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.http.HttpRequest;
import java.time.Duration;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class HttpTest {
  private final Http http = new Http(null, Duration.ofMinutes(1));
  private HttpServer server;

  @AfterEach
  void stop() {
    server.stop(0);
  }

  @Test
  void aRedirectIsReturnedAndNotFollowed() throws IOException {
    var request = serve(exchange -> reply(exchange, 307, "Location", "/elsewhere"));
    server.createContext("/elsewhere", exchange -> reply(exchange, 200, "Followed", "yes"));
    assertThat(http.send(request)).isEqualTo(new Http.Reply(307, "/hook/s3cret", Duration.ZERO));
  }

  @Test
  void aSecretUrlsReplyHasItsStatusAndDelayButNoBody() throws IOException {
    var request = serve(exchange -> reply(exchange, 429, "Retry-After", "7"));
    assertThat(http.sendToSecretUrl(request))
        .isEqualTo(new Http.Reply(429, "", Duration.ofSeconds(7)));
  }

  @Test
  void noPartOfASecretUrlIsInAFailure() throws IOException {
    var request = serve(HttpExchange::close);
    assertThatThrownBy(() -> http.send(request)).hasMessageContaining("127.0.0.1");
    assertThatThrownBy(() -> http.sendToSecretUrl(request))
        .isInstanceOf(Failure.class)
        .hasNoCause()
        .hasMessageNotContainingAny("127.0.0.1", "s3cret");
  }

  @Test
  void theDeadlineCoversABodyThatNeverEnds() throws IOException {
    var request =
        serve(
            exchange -> {
              exchange.sendResponseHeaders(200, 0);
              exchange.getResponseBody().write('{');
              exchange.getResponseBody().flush();
            });
    assertThatThrownBy(() -> new Http(null, Duration.ofSeconds(1)).send(request))
        .hasMessage("No answer from 127.0.0.1 in 1 s.");
  }

  private HttpRequest.Builder serve(HttpHandler handler) throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/hook", handler);
    server.start();
    return HttpRequest.newBuilder(
        URI.create("http://127.0.0.1:" + server.getAddress().getPort() + "/hook/s3cret"));
  }

  /** The body quotes the path, as a server's error page may. */
  private static void reply(HttpExchange exchange, int status, String header, String value)
      throws IOException {
    byte[] body = exchange.getRequestURI().getPath().getBytes(UTF_8);
    exchange.getResponseHeaders().add(header, value);
    exchange.sendResponseHeaders(status, body.length);
    exchange.getResponseBody().write(body);
    exchange.close();
  }
}
