package io.firn.tools.emulator.streaming;

import io.firn.tools.emulator.store.CanonicalJson;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/**
 * Something for the emulator to do wrong. Give it to {@code Emulator.inject}, or {@link #send} it
 * to an emulator in another process. {@link #HEAL} ends every fault that lasts.
 *
 * @param call the requests that it strikes, for the kinds that strike requests
 * @param match words that such a request's path or body, or a channel's name, must contain; any
 *     case
 * @param times how many requests, or rows, it strikes
 */
public record Fault(Kind kind, Call call, String match, int status, int times) {
  public static final String PATH = "/emulator/faults";

  private static final HttpClient HTTP = HttpClient.newHttpClient();

  /** What goes wrong. */
  public enum Kind {
    /** The request is answered with an error status and not applied. */
    HTTP_ERROR,
    /** The connection closes, and the request is not applied. */
    LOSE_REQUEST,
    /** The request is applied, and the connection closes without an answer. */
    LOSE_ANSWER,
    /** The request waits, and is applied late, when the fault heals. */
    HANG,
    /** Appends are acknowledged, but none commits until the fault heals. */
    HOLD_COMMITS,
    /** Channels must be reopened, and their uncommitted rows are lost. */
    INVALIDATE,
    /** Another writer opens the channels. */
    STEAL,
    /** Channels vanish with their tokens, as they do after 30 idle days. */
    FORGET,
    /** SHOW CHANNELS lists nothing until the fault heals. */
    HIDE_CHANNELS,
    /** The high-performance service skips the first rows of the next append. */
    SKIP_ROWS,
    /** JDBC sessions, scoped tokens and OAuth access tokens expire. */
    EXPIRE_LOGINS,
    /** The user's key is removed, and every login ends. */
    REVOKE_KEY,
    /** The role loses its tables, or those whose names contain the match. */
    REVOKE_GRANT,
    /** The warehouse is suspended and does not resume by itself. */
    SUSPEND_WAREHOUSE,
    HEAL
  }

  /** A kind of request, on either service. */
  public enum Call {
    LOGIN,
    SQL,
    OPEN,
    APPEND,
    STATUS,
    ANY
  }

  public static final Fault HEAL = of(Kind.HEAL);

  /** Strikes every channel or table, or every request until it heals. */
  public static Fault of(Kind kind) {
    return new Fault(kind, Call.ANY, "", 500, Integer.MAX_VALUE);
  }

  public static Fault http(int status) {
    return new Fault(Kind.HTTP_ERROR, Call.ANY, "", status, Integer.MAX_VALUE);
  }

  public Fault on(Call only) {
    return new Fault(kind, only, match, status, times);
  }

  public Fault matching(String text) {
    return new Fault(kind, call, text, status, times);
  }

  public Fault times(int count) {
    return new Fault(kind, call, match, status, count);
  }

  /** Injects this into the emulator at a URL. */
  public void send(String url) throws IOException, InterruptedException {
    String json = CanonicalJson.MAPPER.writeValueAsString(this);
    call(url, HttpRequest.newBuilder().POST(HttpRequest.BodyPublishers.ofString(json)));
  }

  /** {@link Faults#strikes} of the emulator at a URL. */
  public static long strikes(String url) throws IOException, InterruptedException {
    return CanonicalJson.MAPPER
        .readTree(call(url, HttpRequest.newBuilder()))
        .path("strikes")
        .asLong();
  }

  private static String call(String url, HttpRequest.Builder request)
      throws IOException, InterruptedException {
    request.uri(URI.create(url + PATH)).header("Content-Type", "application/json");
    HttpResponse<String> response =
        HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    if (response.statusCode() != 200) {
      throw new IOException("The emulator refused the fault: " + response.body());
    }
    return response.body();
  }
}
