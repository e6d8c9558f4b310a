package io.firn.tools.emulator.streaming;

import io.firn.tools.emulator.access.Access;
import io.firn.tools.emulator.access.Logins;
import io.firn.tools.emulator.http.Response;
import io.firn.tools.emulator.http.Server;
import io.firn.tools.emulator.jdbc.Sessions;
import io.firn.tools.emulator.sql.Engine;
import io.firn.tools.emulator.store.Store;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;

/** Serves both streaming services, OAuth and the control of faults. */
public final class Streaming implements AutoCloseable {
  private final Bearers bearers;
  private final Committer committer;
  private final Faults faults;
  private final AtomicLong overLimit = new AtomicLong();

  public Streaming(Server server, Store store, Engine engine, Sessions sessions, Path stage)
      throws IOException {
    Access access = new Access(store);
    Ledger ledger = new Ledger(store);
    bearers = new Bearers(new Logins(access));
    committer = new Committer(store);
    Runnable expireLogins =
        () -> {
          bearers.expire();
          sessions.forget();
        };
    faults = new Faults(ledger, committer, new AccountFaults(store), expireLogins);
    new TokenFunctions(access, ledger).byName().forEach(engine::define);
    engine.defineShow("CHANNELS", new Engine.Listing(ChannelState.LISTING, ledger::listing));
    HighPerformance rest =
        new HighPerformance(store, access, bearers, ledger, committer, overLimit, faults.toSkip);
    server.route(
        Classic.PATH, new Classic(store, access, bearers, ledger, committer, new Stage(stage)));
    server.route(HighPerformance.PATH, rest);
    server.route(HighPerformance.TOKEN_PATH, rest);
    server.route("/oauth/token-request", bearers::oauthToken);
    server.route(
        "/telemetry/send/sessionless",
        request ->
            Response.json(200, Map.of("success", true, "code", "", "message", "", "data", "")));
    server.route(Fault.PATH, faults::control);
    server.intercept(faults.requests);
    committer.start();
  }

  public Bearers bearers() {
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
