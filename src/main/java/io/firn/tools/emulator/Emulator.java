package io.firn.tools.emulator;

import io.firn.tools.emulator.access.Access;
import io.firn.tools.emulator.access.Logins;
import io.firn.tools.emulator.access.Securable;
import io.firn.tools.emulator.access.Securable.Grant;
import io.firn.tools.emulator.access.Securable.Kind;
import io.firn.tools.emulator.http.Server;
import io.firn.tools.emulator.jdbc.JdbcEndpoints;
import io.firn.tools.emulator.jdbc.Sessions;
import io.firn.tools.emulator.sql.AccountUsage;
import io.firn.tools.emulator.sql.Plan;
import io.firn.tools.emulator.sql.Session;
import io.firn.tools.emulator.sql.SqlEngine;
import io.firn.tools.emulator.store.Name;
import io.firn.tools.emulator.store.Store;
import io.firn.tools.emulator.streaming.Fault;
import io.firn.tools.emulator.streaming.Streaming;
import io.firn.tools.emulator.syntax.SqlTokens;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PublicKey;
import java.security.spec.X509EncodedKeySpec;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;

/** A Snowflake account on a loopback port, kept in a folder. */
public final class Emulator implements AutoCloseable {
  public static final String ACCOUNT = Logins.ACCOUNT;
  public static final String USER = "FIRN";
  public static final String ROLE = "FIRN_ROLE";
  public static final String DATABASE = "FIRN_DB";
  public static final String SCHEMA = "PUBLIC";
  public static final String WAREHOUSE = "FIRN_WH";

  private final Store store;
  private final Server server;
  private final Streaming streaming;
  private final SqlEngine engine;
  private final Sessions sessions = new Sessions();

  private Emulator(Store store, Server server, Path dir, PublicKey key)
      throws IOException, SQLException {
    this.store = store;
    this.server = server;
    Access access = new Access(store);
    if (access.find(Kind.USER, Name.of(USER)).isEmpty()) {
      createAccount(key);
    }
    engine = new SqlEngine(store);
    streaming = new Streaming(server, store, engine, sessions, dir.resolve("stage"));
    new JdbcEndpoints(
            engine,
            new Logins(access),
            sessions,
            token -> streaming.bearers().oauth(token).map(caller -> caller.user()))
        .serve(server, dir);
    server.start();
  }

  /**
   * Opens the account in a folder, creating it if need be.
   *
   * @param port 0 for any free one
   * @param key the key of {@link #USER}
   */
  public static Emulator start(Path dir, int port, PublicKey key) throws IOException {
    Files.createDirectories(dir);
    Server server = new Server(port);
    try {
      return new Emulator(new Store(dir.resolve("account.duckdb")), server, dir, key);
    } catch (SQLException | IOException | RuntimeException e) {
      // The JDK's server frees its port only if it has been started.
      server.start();
      server.close();
      throw new IOException("Cannot open the emulator's data in " + dir + ": " + e.getMessage(), e);
    }
  }

  /** Serves until it is killed. Arguments: the folder, the port, and the public key in Base64. */
  public static void main(String[] args) throws IOException, GeneralSecurityException {
    PublicKey key =
        KeyFactory.getInstance("RSA")
            .generatePublic(new X509EncodedKeySpec(Base64.getDecoder().decode(args[2])));
    // The server's threads would otherwise keep a process alive that can answer nothing.
    Thread.currentThread()
        .setUncaughtExceptionHandler(
            (thread, error) -> {
              error.printStackTrace();
              System.exit(1);
            });
    Emulator emulator = start(Path.of(args[0]), Integer.parseInt(args[1]), key);
    System.err.println("The emulator is listening at " + emulator.url());
  }

  public int port() {
    return server.port();
  }

  public String url() {
    return "http://127.0.0.1:" + port();
  }

  public Sessions sessions() {
    return sessions;
  }

  /** Runs a statement as ACCOUNTADMIN, in the usual schema. Throws SqlError if it is refused. */
  public void admin(String sql) throws IOException {
    Session session = engine.open(USER, Access.ADMIN, DATABASE, SCHEMA, WAREHOUSE);
    engine.<Plan.Rows>execute(session, new SqlTokens(sql), plan -> row -> {});
  }

  public Streaming streaming() {
    return streaming;
  }

  public void inject(Fault fault) throws SQLException, IOException {
    streaming.faults().inject(fault);
  }

  private void createAccount(PublicKey key) throws SQLException, IOException {
    Grant toUser = new Grant("USAGE", Kind.USER, USER);
    Grant toAdmin = new Grant("USAGE", Kind.ROLE, Access.ADMIN);
    List<Securable> objects =
        new ArrayList<>(
            List.of(
                Securable.of(Kind.USER, Name.of(USER), Access.SECURITY_ADMIN)
                    .with(
                        Map.of(
                            "RSA_PUBLIC_KEY", Base64.getEncoder().encodeToString(key.getEncoded()),
                            "DEFAULT_ROLE", ROLE,
                            "DEFAULT_WAREHOUSE", WAREHOUSE)),
                Securable.of(Kind.ROLE, Name.of(Access.ADMIN), Access.ADMIN).with(toUser, true),
                Securable.of(Kind.ROLE, Name.of(Access.SYSTEM_ADMIN), Access.ADMIN)
                    .with(toAdmin, true),
                Securable.of(Kind.ROLE, Name.of(Access.SECURITY_ADMIN), Access.ADMIN)
                    .with(toAdmin, true),
                Securable.of(Kind.ROLE, Name.of(ROLE), Access.ADMIN).with(toUser, true),
                Securable.of(Kind.WAREHOUSE, Name.of(WAREHOUSE), ROLE),
                Securable.of(Kind.DATABASE, Name.of(DATABASE), ROLE),
                Securable.of(Kind.SCHEMA, Name.of(DATABASE, SCHEMA), ROLE)));
    store.write(
        transaction -> {
          objects.addAll(AccountUsage.create(transaction, ROLE));
          for (Securable object : objects) {
            transaction.put(object.key(), object);
          }
          return objects;
        });
  }

  @Override
  public void close() {
    server.close();
    streaming.close();
    try {
      store.close();
    } catch (SQLException e) {
      throw new IllegalStateException("Cannot close the emulator's data", e);
    }
  }
}
