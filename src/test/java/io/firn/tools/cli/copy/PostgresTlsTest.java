package io.firn.tools.cli.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.common.Failure;
import io.firn.testing.Postgres;
import io.firn.tools.sandbox.Ports;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Asks real servers, one with a self-signed certificate and one with no TLS, what they saw. */
@ExtendWith(Postgres.Installed.class)
class PostgresTlsTest {
  private static final String NO_TLS = "does not support SSL";

  @TempDir static Path folder;
  private static TestCertificate own;
  private static TestCertificate other;
  private static int withTls;
  private static int withoutTls;

  private final Map<String, String> environment =
      new HashMap<>(Map.of("PGPASSWORD", Postgres.PASSWORD, "MYSQL_PWD", "for another server"));

  @BeforeAll
  static void start() throws Exception {
    own = TestCertificate.create(folder, "test");
    other = TestCertificate.create(folder, "other");
    withTls = Postgres.start(own.file(), own.keyFile());
    withoutTls = Postgres.port();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ssl",
        "ssl=true",
        "ssl=1",
        "SSL=yes",
        "useSSL=true",
        "ssl=false&useSSL=true",
        "requireSSL=true",
        "verifyServerCertificate=true",
        "sslmode=verify-full",
        "sslMode=verify-full",
        "SSLMODE=VERIFY-CA",
        "sslmode=verify-full&ssl=false",
        "sslmode=require",
      })
  void encryptsAndChecksTheCertificate(String options) throws Exception {
    String trusting = options + "&sslRootCert=" + own.file();
    assertThat(isEncrypted(withTls, trusting)).isTrue();
    assertThatThrownBy(() -> isEncrypted(withTls, options + "&sslrootcert=" + other.file()))
        .hasMessageContaining("certification path");
    assertThatThrownBy(() -> isEncrypted(withoutTls, trusting)).hasMessageContaining(NO_TLS);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sslmode=require",
        "sslMode=require",
        "SSLMODE=REQUIRE",
        "ssl=true&sslmode=require",
        "useSSL=true&trustServerCertificate=true",
      })
  void encryptsWithoutCheckingTheCertificateWhenToldTo(String options) throws Exception {
    assertThat(isEncrypted(withTls, options)).isTrue();
    assertThatThrownBy(() -> isEncrypted(withoutTls, options)).hasMessageContaining(NO_TLS);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "tls=true",
        "ssl=on",
        "ssl=require",
        "ssl-mode=require",
        "ssl_mode=require",
        "sslmode=",
        "sslmode=required",
        "sslmode=trust",
        "amp;sslmode=require",
        "connectTimeout=9;sslmode=require",
        "sslrootcert=ca.pem",
        "sslfactory=org.postgresql.ssl.NonValidatingFactory",
        "ssl=true&sslmode=prefer",
        "ssl=true&sslmode=allow",
        "useSSL=true&sslmode=disable",
      })
  void refusesWhatCouldBeReadInPlainText(String options) {
    for (int port : new int[] {withTls, withoutTls}) {
      assertThatThrownBy(() -> isEncrypted(port, options))
          .isInstanceOf(Failure.class)
          .hasMessageMatching(".*(Use sslmode=verify-full|Invalid sslmode).*");
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "sslmode=prefer", "ssl=false"})
  void otherwiseEncryptsWhereTheServerOffersIt(String options) throws Exception {
    assertThat(isEncrypted(withTls, options)).isTrue();
    assertThat(isEncrypted(withoutTls, options)).isFalse();
  }

  @Test
  void theEnvironmentsModeHoldsUnlessTheUrlHasOne() throws Exception {
    environment.put("PGSSLMODE", "require");
    assertThatThrownBy(() -> isEncrypted(withoutTls, "")).hasMessageContaining(NO_TLS);
    assertThat(isEncrypted(withTls, "sslMode=disable")).isFalse();

    environment.put("PGSSLMODE", "disable");
    assertThat(isEncrypted(withTls, "")).isFalse();
    assertThatThrownBy(() -> isEncrypted(withTls, "tls=true")).hasMessageContaining("Use sslmode");
  }

  @Test
  void theEnvironmentsRootCertificateIsCheckedUnlessTheUrlHasOne() throws Exception {
    environment.put("PGSSLROOTCERT", other.file().toString());
    assertThatThrownBy(() -> isEncrypted(withTls, "sslmode=require"))
        .hasMessageContaining("certification path");
    assertThat(isEncrypted(withTls, "sslmode=require&sslrootcert=" + own.file())).isTrue();
    assertThat(isEncrypted(withoutTls, "")).isFalse();

    environment.put("PGSSLROOTCERT", "system");
    assertThatThrownBy(() -> isEncrypted(withTls, "")).hasMessageContaining("sslrootcert=FILE");
  }

  @Test
  void theRootCertificateInTheHomeFolderIsChecked(@TempDir Path home) throws Exception {
    environment.put("HOME", home.toString());
    assertThat(isEncrypted(withTls, "sslmode=require")).isTrue();

    Files.copy(
        other.file(), Files.createDirectory(home.resolve(".postgresql")).resolve("root.crt"));
    assertThatThrownBy(() -> isEncrypted(withTls, "sslmode=require"))
        .hasMessageContaining("certification path");
    assertThat(isEncrypted(withTls, "sslmode=require&sslrootcert=" + own.file())).isTrue();
  }

  @Test
  void aListOfRevokedCertificatesIsRefusedAndNotIgnored() throws Exception {
    assertThatThrownBy(() -> isEncrypted(withTls, "sslmode=require&sslCrl=revoked.crl"))
        .hasMessageContaining("revoked certificates");
    environment.put("PGSSLCRL", "revoked.crl");
    assertThatThrownBy(() -> isEncrypted(withTls, "sslmode=require"))
        .hasMessageContaining("revoked certificates");
    assertThat(isEncrypted(withTls, "sslmode=disable")).isFalse();
  }

  @Test
  void demandsOnTheLoginHoldAsPsqlSpellsThem() throws Exception {
    assertThatThrownBy(() -> isEncrypted(withoutTls, "channel_binding=require"))
        .hasMessageMatching("(?is).*channel binding.*");
    assertThatThrownBy(() -> isEncrypted(withTls, "require_auth=none"))
        .hasMessageMatching("(?is).*authentication.*");
    assertThat(isEncrypted(withTls, "channel_binding=require&require_auth=scram-sha-256")).isTrue();

    environment.put("PGCHANNELBINDING", "require");
    assertThatThrownBy(() -> isEncrypted(withoutTls, ""))
        .hasMessageMatching("(?is).*channel binding.*");
    assertThat(isEncrypted(withoutTls, "channelBinding=disable")).isFalse();
  }

  private boolean isEncrypted(int port, String options) throws SQLException {
    String url =
        "jdbc:postgresql://%s:%d/postgres?user=%s&%s"
            .formatted(Ports.HOST, port, Postgres.USER, options);
    return MySqlTlsTest.ask(
            new SourceUrl(url, environment), "pg_stat_ssl", "ssl", "pid = pg_backend_pid()")
        .equals("t");
  }
}
