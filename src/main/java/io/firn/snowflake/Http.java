package io.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.base.Suppliers;
import io.firn.common.Failure;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URLEncoder;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** HTTP through the connector's proxy, with every wait bounded and no redirect followed. */
public final class Http {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int TIMEOUT_SECONDS = 60;
  private static final String TUNNEL_SCHEMES = "jdk.http.auth.tunneling.disabledSchemes";

  private final @Nullable HttpProxy proxy;
  private final Supplier<HttpClient> direct = Suppliers.memoize(() -> builder().build());
  private final Supplier<HttpClient> proxied;

  /** An answer of any status. */
  public record Reply(int status, String body) {
    public boolean ok() {
      return status / 100 == 2;
    }

    /** Whether the status says that the same request may succeed later. */
    public boolean mayPass() {
      return status == 408 || status == 429 || status >= 500;
    }

    /** The body, or a missing node if it is not JSON. */
    public JsonNode json() {
      try {
        return JSON.readTree(body);
      } catch (JsonProcessingException e) {
        return JSON.missingNode();
      }
    }
  }

  Http(@Nullable HttpProxy proxy) {
    this.proxy = proxy;
    this.proxied = proxy == null ? direct : Suppliers.memoize(() -> through(proxy));
  }

  private static HttpClient.Builder builder() {
    return HttpClient.newBuilder()
        .version(HttpClient.Version.HTTP_1_1)
        .connectTimeout(Duration.ofSeconds(20));
  }

  private static HttpClient through(HttpProxy proxy) {
    if (!proxy.user().isEmpty()) {
      // The JDK has no other switch for a password on a CONNECT, and reads this one only once.
      System.getProperties().putIfAbsent(TUNNEL_SCHEMES, "");
    }
    InetSocketAddress address = InetSocketAddress.createUnresolved(proxy.host(), proxy.port());
    return builder().proxy(ProxySelector.of(address)).build();
  }

  /** Text as one path segment or query value. */
  public static String escape(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  public Reply postForm(HttpRequest.Builder request, Map<String, String> form) {
    String body =
        form.entrySet().stream()
            .map(field -> field.getKey() + "=" + escape(field.getValue()))
            .collect(joining("&"));
    return send(
        request
            .header("Content-Type", "application/x-www-form-urlencoded")
            .POST(HttpRequest.BodyPublishers.ofString(body)));
  }

  /** Throws a Failure if there is no answer, in which case the server may yet have acted. */
  public Reply send(HttpRequest.Builder request) {
    String host = request.build().uri().getHost();
    HttpClient client = direct.get();
    if (proxy != null && proxy.carries(host)) {
      client = proxied.get();
      if (!proxy.user().isEmpty()) {
        // With an Authenticator instead, the JDK would drop our own Authorization header.
        byte[] login = (proxy.user() + ":" + proxy.password()).getBytes(UTF_8);
        request.setHeader(
            "Proxy-Authorization", "Basic " + Base64.getEncoder().encodeToString(login));
      }
    }
    // A request's own timeout ends with the headers, and would not notice a stalled body.
    Future<HttpResponse<String>> pending =
        client.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString());
    try {
      HttpResponse<String> response = pending.get(TIMEOUT_SECONDS, SECONDS);
      if (response.statusCode() == 407) {
        throw Failure.fatal(
            "The proxy refused the login. Check jvm.proxy.username and jvm.proxy.password, and"
                + " start the worker with -D%s=".formatted(TUNNEL_SCHEMES));
      }
      return new Reply(response.statusCode(), response.body());
    } catch (ExecutionException e) {
      throw new Failure(
          Failure.Kind.TRY_LATER, "No answer from " + host + ": " + e.getCause(), e.getCause());
    } catch (TimeoutException e) {
      throw Failure.tryLater("No answer from %s in %d s.".formatted(host, TIMEOUT_SECONDS));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Failure.tryLater("Interrupted while waiting for " + host + ".");
    } finally {
      pending.cancel(true);
    }
  }
}
