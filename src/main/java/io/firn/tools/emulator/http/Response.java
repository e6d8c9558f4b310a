package io.firn.tools.emulator.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.tools.emulator.store.CanonicalJson;
import java.io.IOException;
import java.util.Map;

/** One HTTP response. */
@SuppressWarnings("ArrayRecordComponent") // Bodies are large, and are never compared.
public record Response(int status, Map<String, String> headers, byte[] body) {
  /** Closes the connection without an answer. */
  public static final Response HANG_UP = text(0, "");

  /** The value is anything that Jackson can write. */
  public static Response json(int status, Object value) throws IOException {
    return new Response(
        status,
        Map.of("Content-Type", "application/json"),
        CanonicalJson.MAPPER.writeValueAsBytes(value));
  }

  public static Response text(int status, String text) {
    return new Response(status, Map.of("Content-Type", "text/plain"), text.getBytes(UTF_8));
  }
}
