package io.firn.snowflake;

import static io.firn.common.Failure.Kind.FATAL;
import static io.firn.common.Failure.Kind.TRY_LATER;
import static io.firn.snowflake.Client.TABLE;
import static io.firn.snowflake.Client.assertFails;
import static io.firn.snowflake.sql.SqlTablesTest.column;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.delivery.Channel;
import io.firn.row.TableName;
import io.firn.schema.SchemaChange;
import io.firn.schema.TableShape;
import io.firn.schema.Tables;
import io.firn.snowflake.sql.SqlSession;
import io.firn.testing.Account;
import io.firn.testing.Await;
import io.firn.tools.emulator.Emulator;
import io.firn.tools.emulator.streaming.Fault;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Logins, sessions and grants. */
class LoginTest {
  @AutoClose private static final Account account = Account.isolated();
  private final Emulator emulator = account.emulator();
  private final String schema =
      Emulator.DATABASE + "." + account.settings().get(SnowflakeSettings.SCHEMA);

  @BeforeEach
  void reset() throws Exception {
    emulator.inject(Fault.HEAL);
    emulator.admin("DROP TABLE IF EXISTS " + schema + ".t");
    account.reconnect();
    account.execute(Client.CREATE);
  }

  @Test
  void aSessionThatHasLapsedIsReplacedUnnoticed() {
    try (Client client = new Client(account, "sink", "classic")) {
      TableShape shape = client.shape();
      emulator.sessions().expire();
      assertThat(client.shape()).isEqualTo(shape);
      emulator.sessions().forget();
      assertThat(client.shape()).isEqualTo(shape);
    }
  }

  @Test
  void everyStatementCommitsWhateverTheDriverIsTold() {
    try (Client client =
        new Client(account, "sink", "classic", SnowflakeSettings.JDBC_MAP, "autocommit:false")) {
      client.snowflake.session("alerts", null).execute("write", "INSERT INTO t VALUES (1)", "");
    }
    assertThat(account.count("t")).isEqualTo(1);
  }

  @Test
  void aStatementThatHangsHoldsUpNoOther() throws Exception {
    try (Client client = new Client(account, "sink", "classic")) {
      long before = emulator.streaming().faults().strikes();
      emulator.inject(Fault.of(Fault.Kind.HANG).on(Fault.Call.SQL).times(1));
      SqlSession alerts = client.snowflake.session("alerts", Emulator.WAREHOUSE);
      CompletableFuture<Void> hung =
          CompletableFuture.runAsync(() -> alerts.execute("write", "INSERT INTO t VALUES (1)", ""));
      Await.until("the hang", () -> emulator.streaming().faults().strikes() > before);
      assertThat(client.shape().columns()).hasSize(1);
      assertThat(alerts.query("count", "SELECT COUNT(*) FROM t", row -> row.getLong(1)))
          .containsExactly(0L);
      emulator.inject(Fault.HEAL);
      hung.join();
    }
  }

  @Test
  void aStatementThatHangsIsGivenUp() throws Exception {
    try (Client client =
        new Client(account, "sink", "classic", SnowflakeSettings.JDBC_MAP, "querytimeout:1")) {
      emulator.inject(Fault.of(Fault.Kind.HANG).on(Fault.Call.SQL).matching("SHOW TABLES"));
      assertFails(TRY_LATER, client::shape);
    }
  }

  @Test
  void aLoginThatHangsIsGivenUp() throws Exception {
    try (Client client =
        new Client(account, "sink", "classic", SnowflakeSettings.JDBC_MAP, "loginTimeout:1")) {
      emulator.inject(Fault.of(Fault.Kind.HANG).on(Fault.Call.LOGIN));
      assertFails(TRY_LATER, client::shape).hasMessageContaining("No answer to the login");
    }
  }

  @Test
  void aLoginThatIsGivenUpLeavesNoThreadRetrying() throws Exception {
    try (Client client =
        new Client(account, "sink", "classic", SnowflakeSettings.JDBC_MAP, "loginTimeout:1")) {
      emulator.inject(Fault.of(Fault.Kind.LOSE_REQUEST).on(Fault.Call.LOGIN));
      Set<Thread> before = Thread.getAllStackTraces().keySet();
      assertFails(TRY_LATER, client::shape);
      Await.until(
          "the login's thread to end",
          () ->
              Thread.getAllStackTraces().keySet().stream()
                  .noneMatch(t -> t.getName().equals("firn-snowflake") && !before.contains(t)));
    }
  }

  @Test
  void badSqlIsFatalAndASuspendedWarehouseIsNot() throws Exception {
    try (Client client = new Client(account, "sink", "classic")) {
      SqlSession session = client.snowflake.session("alerts", null);
      assertFails(FATAL, () -> session.execute("read", "SELECT nothing FROM t", ""))
          .hasMessageStartingWith("Could not read: ");
      emulator.inject(Fault.of(Fault.Kind.SUSPEND_WAREHOUSE));
      assertFails(TRY_LATER, () -> session.execute("write", "INSERT INTO t VALUES (1)", ""));
      assertThat(client.shape().columns()).hasSize(1);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "high_performance"})
  void aRevokedKeyIsFatalAndNamedByItsFingerprint(String service) throws Exception {
    try (Client client = new Client(account, "sink", service)) {
      String fingerprint = ((LoginKey) client.snowflake.settings().credential()).fingerprint();
      Channel channel = client.open();
      emulator.inject(Fault.of(Fault.Kind.REVOKE_KEY));
      assertFails(FATAL, () -> client.status(channel)).hasMessageContaining(fingerprint);
      assertFails(FATAL, client::open).hasMessageContaining(fingerprint);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "high_performance"})
  void aRoleThatIsNotGrantedIsFatal(String service) {
    try (Client client = new Client(account, "sink", service, SnowflakeSettings.ROLE, "nobody")) {
      assertFails(FATAL, () -> client.snowflake.streaming().open(TABLE, "C", null))
          .hasMessageContaining("GRANT ROLE NOBODY");
    }
  }

  @Test
  void eachMissingPrivilegeIsNamedWithTheGrantThatCuresIt() throws Exception {
    emulator.admin("CREATE ROLE weak");
    emulator.admin("GRANT ROLE weak TO USER " + Emulator.USER);
    emulator.admin("GRANT USAGE ON DATABASE " + Emulator.DATABASE + " TO ROLE weak");
    emulator.admin("GRANT USAGE ON SCHEMA " + schema + " TO ROLE weak");
    emulator.admin("GRANT SELECT ON TABLE " + schema + ".t TO ROLE weak");
    try (Client classic = new Client(account, "a", "classic", SnowflakeSettings.ROLE, "weak");
        Client fast =
            new Client(account, "b", "high_performance", SnowflakeSettings.ROLE, "weak")) {
      Tables tables = classic.snowflake.tables();
      TableShape shape =
          new TableShape(new TableName(null, "U"), List.of(column("A", "DATE")), true);
      SchemaChange change = new SchemaChange(shape.columns(), List.of(), List.of());
      assertFails(FATAL, fast::open).hasMessageContaining("GRANT INSERT ON TABLE");
      for (Runnable action :
          List.<Runnable>of(
              () -> tables.create(shape), classic::open, () -> tables.alter(TABLE, change))) {
        String advice = assertFails(FATAL, action::run).actual().getMessage();
        emulator.admin(advice.replaceAll(".*?Run: (GRANT .*?)(\\. .*)?$", "$1"));
        action.run();
      }
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "high_performance"})
  void logsInWithOAuthAndRenewsItsToken(String service) throws Exception {
    emulator.streaming().bearers().allowOAuth(Emulator.USER, "id", "secret", "re+fresh/=");
    try (Client client = oauth(service, "re+fresh/=")) {
      Channel channel = client.open();
      client.store(channel, 0, 4);
      emulator.inject(Fault.of(Fault.Kind.EXPIRE_LOGINS));
      emulator.sessions().forget();
      client.store(channel, 5, 9);
    }
    try (Client expired = oauth(service, "hunter2")) {
      assertFails(FATAL, expired::open)
          .hasMessageContaining("snowflake.oauth")
          .hasMessageNotContaining("hunter2");
    }
  }

  @Test
  void anOAuthAnswerWithNoErrorCodeIsTriedAgain() throws Exception {
    emulator.streaming().bearers().allowOAuth(Emulator.USER, "id", "secret", "unused");
    try (Client client = oauth("high_performance", "")) {
      emulator.inject(Fault.http(404).matching("token-request").times(1));
      assertFails(TRY_LATER, client::open).hasMessageContaining("HTTP 404");
      client.store(client.open(), 0, 4);
    }
  }

  @Test
  void aClassicTokenIsTakenOverWithALoginThatTheClassicServiceLacks() {
    emulator.streaming().bearers().allowOAuth(Emulator.USER, "id", "secret", "unused");
    try (Client classic = new Client(account, "sink", "classic");
        Client clientCredentials = oauth("high_performance", "")) {
      classic.store(classic.open(), 0, 4);
      assertThat(clientCredentials.open().opened().token()).isEqualTo("4");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"classic", "high_performance"})
  void aProxyCarriesOneConnectorsTrafficAndLeavesTheWorkerAlone(String service) throws Exception {
    try (LoopbackProxy proxy = new LoopbackProxy(emulator.port(), "me:hunter2");
        Client proxied =
            new Client(
                account,
                "proxied",
                service,
                SnowflakeSettings.PROXY_HOST,
                "127.0.0.1",
                SnowflakeSettings.PROXY_PORT,
                Integer.toString(proxy.port()),
                SnowflakeSettings.PROXY_USER,
                "me",
                SnowflakeSettings.PROXY_PASSWORD,
                "hunter2");
        Client direct = new Client(account, "direct", service)) {
      proxied.store(proxied.open(), 0, 4);
      assertThat(proxy.paths)
          .anyMatch(path -> path.startsWith("/queries/"))
          .anyMatch(path -> path.endsWith("/blobs/") || path.endsWith("/rows"));
      assertThat(System.getProperties())
          .doesNotContainKeys("http.useProxy", "http.proxyHost", "http.proxyPassword");
      proxy.paths.clear();
      direct.store(direct.open(Client.key("other", 0)), 0, 4);
      // The first client still reads its table in the background. The second's login and rows would
      // show.
      assertThat(proxy.paths).allMatch(path -> path.matches("/(telemetry|queries)/.*"));
    }
  }

  @Test
  void aLanguageThatBreaksTheDriverIsNamedWithItsCure() {
    Locale before = Locale.getDefault();
    Locale.setDefault(Locale.forLanguageTag("tr"));
    try (Client client = new Client(account, "sink", "classic")) {
      assertFails(FATAL, client::shape).hasMessageContaining("-Duser.language=en");
    } finally {
      Locale.setDefault(before);
    }
  }

  private static Client oauth(String service, String refreshToken) {
    return new Client(
        account,
        "sink",
        service,
        SnowflakeSettings.PRIVATE_KEY,
        "",
        SnowflakeSettings.AUTHENTICATOR,
        "oauth",
        SnowflakeSettings.OAUTH_CLIENT_ID,
        "id",
        SnowflakeSettings.OAUTH_CLIENT_SECRET,
        "secret",
        SnowflakeSettings.OAUTH_REFRESH_TOKEN,
        refreshToken);
  }
}
