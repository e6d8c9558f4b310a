package io.firn.alert;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Suppliers;
import com.google.common.hash.Hashing;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/**
 * Posts notifications. A reply's body and an exception's message may quote a secret: both go
 * unread.
 */
final class HttpCourier implements Courier {
  private static final long TIMEOUT_SECONDS = 10;

  private final List<Destination> destinations;
  private final Supplier<HttpClient> client =
      Suppliers.memoize(
          () ->
              HttpClient.newBuilder()
                  .version(HttpClient.Version.HTTP_1_1)
                  .followRedirects(HttpClient.Redirect.NEVER)
                  .build());

  HttpCourier(List<Destination> destinations) {
    this.destinations = destinations;
    if (!destinations.isEmpty()) {
      // Now, so that the first alert does not wait for the trust store to load.
      var unused = client.get();
    }
  }

  @Override
  public Reply send(String name, Alert alert) {
    Destination destination = named(name);
    return post(destination, alert.id(), Payloads.of(destination, alert));
  }

  @Override
  public Reply send(String name, Summary summary) {
    Destination destination = named(name);
    return post(destination, summary.id(), Payloads.of(destination, summary));
  }

  private Destination named(String name) {
    return destinations.stream().filter(d -> d.name().equals(name)).findFirst().orElseThrow();
  }

  private Reply post(Destination destination, String id, ObjectNode payload) {
    String body = payload.toString();
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(destination.url().value()))
            .header("Content-Type", "application/json; charset=utf-8")
            .POST(HttpRequest.BodyPublishers.ofString(body));
    if (destination.type() == Destination.Type.WEBHOOK) {
      request.header("Idempotency-Key", id);
      sign(request, destination.secret(), body);
    }
    // The request's own timeout ends with the headers, and a body can trickle for ever.
    Future<HttpResponse<Void>> response =
        client.get().sendAsync(request.build(), HttpResponse.BodyHandlers.discarding());
    try {
      return reply(response.get(TIMEOUT_SECONDS, SECONDS));
    } catch (ExecutionException e) {
      return Reply.tryLater((e.getCause() == null ? e : e.getCause()).getClass().getSimpleName());
    } catch (TimeoutException e) {
      return Reply.tryLater("no answer within " + TIMEOUT_SECONDS + " s");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return Reply.tryLater("the task is stopping");
    } finally {
      response.cancel(true);
    }
  }

  /** The time is signed too, so that a receiver can refuse a captured request later. */
  private static void sign(HttpRequest.Builder request, @Nullable Password secret, String body) {
    if (secret != null) {
      String time = Long.toString(Instant.now().getEpochSecond());
      var signature =
          Hashing.hmacSha256(secret.value().getBytes(UTF_8)).hashString(time + "." + body, UTF_8);
      request.header("X-Firn-Timestamp", time).header("X-Firn-Signature", "sha256=" + signature);
    }
  }

  private static Reply reply(HttpResponse<Void> response) {
    int status = response.statusCode();
    if (status / 100 == 2) {
      return Reply.SENT;
    }
    if (status == 408 || status == 429 || status >= 500) {
      String seconds = response.headers().firstValue("Retry-After").orElse("");
      Duration delay =
          Duration.ofSeconds(seconds.matches("\\d{1,9}") ? Long.parseLong(seconds) : 0);
      return new Reply(Reply.Kind.TRY_LATER, "HTTP " + status, delay);
    }
    String hint = status / 100 == 3 ? ", a redirect, which is never followed" : "";
    return new Reply(Reply.Kind.REFUSED, "HTTP " + status + hint, Duration.ZERO);
  }
}
