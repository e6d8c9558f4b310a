package io.firn.snowflake.highperformance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.firn.common.Failure;
import io.firn.common.Http;
import io.firn.common.Http.Reply;
import io.firn.row.Names;
import io.firn.snowflake.AccountUrl;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.auth.LoginKey;
import io.firn.snowflake.auth.OAuth;
import io.firn.snowflake.channel.AccessDiagnosis;
import io.firn.snowflake.sql.Sql;
import java.net.http.HttpRequest;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Sends requests to the account's ingest host, finding that host and a token for it as needed. */
final class IngestApi {
  /** Half the life of the shortest-lived token, an OAuth one from Snowflake. */
  private static final long RENEW_NANOS = MINUTES.toNanos(5);

  private final SnowflakeSettings settings;
  private final Http http;
  private final AccessDiagnosis denials;
  private final AtomicReference<@Nullable Access> current = new AtomicReference<>();

  private record Access(String host, String token, long since) {
    @Override
    public String toString() {
      return host;
    }
  }

  IngestApi(SnowflakeSettings settings, Http http, AccessDiagnosis denials) {
    this.settings = settings;
    this.http = http;
    this.denials = denials;
  }

  /** Returns any answer but a 401, after which the server is known not to have acted. */
  Reply call(String path, UnaryOperator<HttpRequest.Builder> content) {
    for (int attempt = 1; ; attempt++) {
      Access access = access();
      Reply reply = http.send(content.apply(request(access.host(), path, access.token(), "OAUTH")));
      // A 410 means that the account has failed over, perhaps to another host.
      if (reply.status() == 401 || reply.status() == 403 || reply.status() == 410) {
        current.compareAndSet(access, null);
      }
      if (reply.status() != 401) {
        return reply;
      }
      if (attempt == 2) {
        throw denials.ofLogin(said(reply));
      }
    }
  }

  /** The error's code, under either of its two spellings, or empty. */
  static String code(Reply reply) {
    JsonNode error = reply.json();
    return error.path(error.has("error_code") ? "error_code" : "code").asText();
  }

  static String said(Reply reply) {
    return "HTTP %d %s %s"
        .formatted(reply.status(), code(reply), reply.json().path("message").asText())
        .strip();
  }

  private synchronized Access access() {
    Access access = current.get();
    if (access == null || System.nanoTime() - access.since() > RENEW_NANOS) {
      access = logIn();
      current.set(access);
    }
    return access;
  }

  private Access logIn() {
    long now = System.nanoTime();
    if (settings.credential() instanceof OAuth oauth) {
      // Snowflake documents the exchange below only for key pairs.
      String token = oauth.accessToken(http);
      return new Access(findHost(token, "OAUTH"), token, now);
    }
    String jwt = sign((LoginKey) settings.credential());
    String host = findHost(jwt, "KEYPAIR_JWT");
    // Spaces separate scopes, so a role with one is named in the JWT alone.
    String scope = roleScope().contains(" ") ? host : host + " " + roleScope();
    Reply reply =
        http.postForm(
            request(settings.url().host(), "/oauth/token", jwt, "KEYPAIR_JWT"),
            Map.of("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer", "scope", scope));
    return new Access(host, value(reply, "token", "[\\x21-\\x7E]+"), now);
  }

  private String findHost(String token, String type) {
    Reply reply = http.send(request(settings.url().host(), "/v2/streaming/hostname", token, type));
    String host = value(reply, "hostname", "[\\w.-]+").replace('_', '-');
    if (!settings.url().secure() && !AccountUrl.isLoopback(host)) {
      throw Failure.fatal(
          "The ingest host %s needs https in %s.".formatted(host, SnowflakeSettings.URL));
    }
    return host;
  }

  /** The documentation shows these answers both as plain text and as a JSON object. */
  private String value(Reply reply, String field, String form) {
    if (!reply.ok() && !reply.isRetriable()) {
      throw denials.ofLogin(said(reply));
    }
    String body = reply.body().strip();
    String value = body.startsWith("{") ? reply.json().path(field).asText() : body;
    if (!reply.ok() || !value.matches(form)) {
      throw Failure.tryLater("Snowflake gave no ingest %s: %s".formatted(field, said(reply)));
    }
    return value;
  }

  private HttpRequest.Builder request(String host, String path, String token, String type) {
    return HttpRequest.newBuilder(settings.url().on(host, path))
        .header("Authorization", "Bearer " + token)
        .header("X-Snowflake-Authorization-Token-Type", type)
        // Snowflake refuses a request without this, and the JDK sends none by itself.
        .header("Accept", "application/json")
        .header("User-Agent", "Firn");
  }

  /**
   * Without it, the user's default role would write. Snowflake's SDK puts it in the JWT, and REST
   * clients in the token's scope.
   */
  private String roleScope() {
    return "session:role:" + Sql.quoteIfNeeded(settings.role());
  }

  private String sign(LoginKey key) {
    String subject = settings.url().account() + "." + Names.fold(settings.user());
    long now = Instant.now().getEpochSecond();
    String claims =
        JsonNodeFactory.instance
            .objectNode()
            .put("iss", subject + "." + key.fingerprint())
            .put("sub", subject)
            .put("scp", roleScope())
            .put("iat", now)
            .put("exp", now + MINUTES.toSeconds(50))
            .toString();
    Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
    String signed =
        base64.encodeToString("{\"alg\":\"RS256\",\"typ\":\"JWT\"}".getBytes(UTF_8))
            + "."
            + base64.encodeToString(claims.getBytes(UTF_8));
    try {
      Signature signature = Signature.getInstance("SHA256withRSA");
      signature.initSign(key.privateKey());
      signature.update(signed.getBytes(UTF_8));
      return signed + "." + base64.encodeToString(signature.sign());
    } catch (GeneralSecurityException e) {
      throw new Failure(Failure.Kind.FATAL, "Could not sign with the private key.", e);
    }
  }
}
