package io.firn.tools.sandbox;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.firn.common.Failure;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A worker's REST API. */
public record ConnectApi(String url) {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final HttpClient HTTP =
      HttpClient.newBuilder()
          .version(HttpClient.Version.HTTP_1_1)
          .proxy(HttpClient.Builder.NO_PROXY)
          .build();

  /** An answer, whatever its status. */
  public record Reply(int status, String text) {
    public JsonNode json() {
      try {
        return JSON.readTree(text);
      } catch (IOException e) {
        throw Failure.fatal("Connect answered " + status + " with other than JSON: " + text);
      }
    }

    /** The body, if the request succeeded. */
    public JsonNode ok() {
      if (status >= 300) {
        throw Failure.fatal("Connect answered " + status + ": " + json().path("message").asText());
      }
      return json();
    }
  }

  /** Sends the body, if any, as JSON. */
  public Reply call(String method, String path, @Nullable Object body) {
    try {
      HttpRequest request =
          HttpRequest.newBuilder(URI.create(url + path))
              .timeout(Duration.ofMinutes(2))
              .header("Content-Type", "application/json")
              .method(
                  method,
                  body == null
                      ? BodyPublishers.noBody()
                      : BodyPublishers.ofByteArray(JSON.writeValueAsBytes(body)))
              .build();
      HttpResponse<String> response = HTTP.send(request, BodyHandlers.ofString());
      return new Reply(response.statusCode(), response.body());
    } catch (IOException e) {
      throw Failure.tryLater("Connect does not answer at " + url + ": " + e);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Failure.tryLater("Interrupted while waiting for Connect.");
    }
  }

  /** Creates the connector that the config names. */
  public void create(Map<String, String> config) {
    call("POST", "/connectors", Map.of("name", config.getOrDefault("name", ""), "config", config))
        .ok();
  }

  /** The stack trace of the connector, or of one of its tasks, if it has failed. */
  public Optional<String> failure(String connector) {
    JsonNode status = call("GET", "/connectors/" + connector + "/status", null).json();
    return status.findValuesAsText("trace").stream().findFirst();
  }

  /** The worker answers this only once it has joined its group and read the stored configs. */
  boolean isReady() {
    try {
      return call("GET", "/connectors/no-such-name", null)
          .text()
          .contains("no-such-name not found");
    } catch (Failure e) {
      return false;
    }
  }
}
