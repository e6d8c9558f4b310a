package io.firn.tools.emulator.streaming;

import io.firn.tools.emulator.access.Access;
import io.firn.tools.emulator.access.Logins;
import io.firn.tools.emulator.channel.ChannelRegistry;
import io.firn.tools.emulator.channel.Committer;
import io.firn.tools.emulator.channel.StoredChannel;
import io.firn.tools.emulator.http.Response;
import io.firn.tools.emulator.http.Server;
import io.firn.tools.emulator.jdbc.Sessions;
import io.firn.tools.emulator.sql.SqlEngine;
import io.firn.tools.emulator.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Serves both streaming services, OAuth and the control of faults. */
public final class Streaming implements AutoCloseable {
  private final BearerTokens bearers;
  private final Committer committer;
  private final Faults faults;
  private final AtomicLong overLimit = new AtomicLong();

  public Streaming(Server server, Store store, SqlEngine engine, Sessions sessions, Path stage)
      throws IOException {
    Access access = new Access(store);
    ChannelRegistry registry = new ChannelRegistry(store);
    bearers = new BearerTokens(new Logins(access));
    committer = new Committer(store);
    Runnable expireLogins =
        () -> {
          bearers.expire();
          sessions.forget();
        };
    faults = new Faults(registry, committer, new AccountFaults(store), expireLogins);
    new TokenFunctions(access, registry).byName().forEach(engine::define);
    engine.defineShow("CHANNELS", new SqlEngine.Listing(StoredChannel.LISTING, registry::listing));
    HighPerformanceEndpoints rest =
        new HighPerformanceEndpoints(
            store, access, bearers, registry, committer, overLimit, faults.toSkip);
    server.route(
        ClassicEndpoints.PATH,
        new ClassicEndpoints(store, access, bearers, registry, committer, new Stage(stage)));
    server.route(HighPerformanceEndpoints.PATH, rest);
    server.route(HighPerformanceEndpoints.TOKEN_PATH, rest);
    server.route("/oauth/token-request", bearers::oauthToken);
    server.route(
        "/telemetry/send/sessionless",
        request ->
            Response.json(200, Map.of("success", true, "code", "", "message", "", "data", "")));
    server.route(Fault.PATH, faults::control);
    server.intercept(faults.requests);
    committer.start();
  }

  public BearerTokens bearers() {
    return bearers;
  }

  public Faults faults() {
    return faults;
  }

  /** How many appends the high-performance service has refused for their size or rate. */
  public long appendsOverLimit() {
    return overLimit.get();
  }

  /** Rows that have been acknowledged but not committed are lost. */
  @Override
  public void close() {
    committer.close();
  }
}
