package io.firn.tools.emulator.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.net.httpserver.Headers;
import io.firn.tools.emulator.store.CanonicalJson;
import java.io.IOException;
import java.net.URI;
import java.net.URLDecoder;
import java.util.Objects;

/** One HTTP request, read whole. A gzip body has been inflated; any other is as it was sent. */
@SuppressWarnings("ArrayRecordComponent") // Bodies are large, and are never compared.
public record Request(String method, URI uri, Headers headers, byte[] body) {
  /** Not yet percent-decoded, so that a slash inside a name stays in its segment. */
  public String path() {
    return uri.getRawPath();
  }

  /** Empty when absent. */
  public String header(String name) {
    return Objects.requireNonNullElse(headers.getFirst(name), "");
  }

  /** A query parameter; empty when absent. */
  public String parameter(String name) {
    for (String pair : Objects.requireNonNullElse(uri.getRawQuery(), "").split("&", -1)) {
      if (pair.startsWith(name + "=")) {
        return URLDecoder.decode(pair.substring(name.length() + 1), UTF_8);
      }
    }
    return "";
  }

  public JsonNode json() throws IOException {
    return CanonicalJson.MAPPER.readTree(body);
  }
}
