package io.firn.tools.emulator.streaming;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.firn.testing.Account;
import io.firn.tools.emulator.Emulator;
import io.firn.tools.emulator.store.CanonicalJson;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import net.snowflake.ingest.connection.JWTManager;

/** The documented REST calls, one at a time and with no retries, on the channel C of a table. */
final class RestClient {
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  record Answer(int status, String text) {
    JsonNode json() throws IOException {
      assertThat(status).as(text).isEqualTo(200);
      return CanonicalJson.MAPPER.readTree(text);
    }
  }

  private final String url;
  private final String pipe;
  String bearer;
  String continuation = "";

  RestClient(Account account, String table) throws Exception {
    url = account.emulator().url();
    pipe =
        "/databases/%s/schemas/%s/pipes/%s-STREAMING"
            .formatted(Emulator.DATABASE, account.settings().get("snowflake.schema.name"), table);
    logIn();
  }

  static String jwt() {
    try (JWTManager signer = new JWTManager(Emulator.ACCOUNT, Emulator.USER, Account.KEYS, null)) {
      return signer.getToken();
    }
  }

  void logIn() throws Exception {
    bearer = jwt();
    String[] type = {"X-Snowflake-Authorization-Token-Type", "KEYPAIR_JWT"};
    String host = call("GET", "/v2/streaming/hostname", new byte[0], type).text();
    String form = "grant_type=urn:ietf:params:oauth:grant-type:jwt-bearer&scope=" + host;
    bearer = call("POST", "/oauth/token", form.getBytes(UTF_8), type).text();
  }

  Answer open(String body) throws Exception {
    return continued(call("PUT", "/v2/streaming" + pipe + "/channels/c", body.getBytes(UTF_8)));
  }

  Answer drop() throws Exception {
    return call("DELETE", "/v2/streaming" + pipe + "/channels/c", new byte[0]);
  }

  Answer append(String token, String lines) throws Exception {
    return append(token, lines.getBytes(UTF_8), "identity");
  }

  Answer append(String token, byte[] body, String encoding) throws Exception {
    String path =
        "/v2/streaming/data%s/channels/c/rows?continuationToken=%s&offsetToken=%s"
            .formatted(pipe, continuation, token);
    return continued(
        call(
            "POST",
            path,
            body,
            "Content-Type",
            "application/x-ndjson",
            "Content-Encoding",
            encoding));
  }

  JsonNode statuses() throws Exception {
    byte[] names = "{\"channel_names\":[\"C\",\"c\"]}".getBytes(UTF_8);
    return call("POST", "/v2/streaming" + pipe + ":bulk-channel-status", names)
        .json()
        .path("channel_statuses");
  }

  String status(String field) throws Exception {
    return statuses().path("C").path(field).asText();
  }

  private Answer continued(Answer answer) throws IOException {
    if (answer.status() == 200) {
      continuation = answer.json().path("next_continuation_token").asText();
    }
    return answer;
  }

  Answer call(String method, String path, byte[] body, String... headers) throws Exception {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + path))
            .method(method, HttpRequest.BodyPublishers.ofByteArray(body))
            .header("Accept", "application/json")
            .header("Authorization", "Bearer " + bearer);
    for (int i = 0; i < headers.length; i += 2) {
      request.setHeader(headers[i], headers[i + 1]);
    }
    HttpResponse<String> response =
        HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString());
    return new Answer(response.statusCode(), response.body());
  }
}
