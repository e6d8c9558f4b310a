package io.firn.tools.cli.copy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.common.Failure;
import io.firn.testing.Account;
import io.firn.testing.MariaDb;
import io.firn.tools.sandbox.Ports;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Asks real servers, one with a self-signed certificate and one with no TLS, what they saw. */
@ExtendWith(MariaDb.Installed.class)
class TlsOptionsTest {
  @TempDir static Path folder;
  private static Path certificate;
  private static int withTls;
  private static int withoutTls;

  @BeforeAll
  static void start() throws Exception {
    X500Name name = new X500Name("CN=test");
    Instant now = Instant.now();
    var builder =
        new JcaX509v3CertificateBuilder(
                name,
                BigInteger.ONE,
                Date.from(now.minus(Duration.ofDays(1))),
                Date.from(now.plus(Duration.ofDays(1))),
                name,
                Account.KEYS.getPublic())
            .addExtension(
                Extension.subjectAlternativeName,
                false,
                new GeneralNames(new GeneralName(GeneralName.iPAddress, Ports.HOST)));
    var signer = new JcaContentSignerBuilder("SHA256withRSA").build(Account.KEYS.getPrivate());
    certificate = pem(builder.build(signer));
    withTls =
        MariaDb.start("--ssl-cert=" + certificate, "--ssl-key=" + pem(Account.KEYS.getPrivate()));
    withoutTls = MariaDb.port();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "useSSL=true",
        "useSsl=true",
        "usessl=TRUE",
        "USESSL=1",
        "useSSL=yes",
        "useSSL=false&usessl=true",
        "requireSSL=true",
        "requiressl=true",
        "useSSL=false&requireSSL=true",
        "verifyServerCertificate=true",
        "useSSL=true&disableSslHostnameVerification=true",
        "useSSL=true&verifyServerCertificate=true&trustServerCertificate=true",
        "sslMode=verify-full",
        "SSLMODE=verify-ca",
        "sslMode=VERIFY_IDENTITY",
        "sslMode=verify-full&useSSL=true&trustServerCertificate=true",
        "sslMode=verify-full&useSSL=false",
      })
  void encryptsAndChecksTheCertificate(String options) throws Exception {
    String trusting = options + "&serverSslCert=" + certificate;
    assertThat(cipher(withTls, trusting)).isNotEmpty();
    assertThatThrownBy(() -> cipher(withTls, options)).hasMessageContaining("certificat");
    assertThatThrownBy(() -> cipher(withoutTls, trusting)).hasMessageContaining("ssl not enabled");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sslMode=trust",
        "sslMode=REQUIRED",
        "useSSL=true&trustServerCertificate=true",
        "usessl=true&trustservercertificate=true",
        "requireSSL=true&verifyServerCertificate=false",
      })
  void encryptsWithoutCheckingTheCertificateWhenToldTo(String options) throws Exception {
    assertThat(cipher(withTls, options)).isNotEmpty();
    assertThatThrownBy(() -> cipher(withoutTls, options)).hasMessageContaining("ssl not enabled");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ssl=true",
        "tls=true",
        "ssl-mode=REQUIRED",
        "sslMode=",
        "useSSL=on",
        "useSSL =true",
        "amp;useSSL=true",
        "characterEncoding=utf8;useSSL=true",
        "serverSslCert=ca.pem",
        "trustCertificateKeyStoreUrl=file:ca.jks",
        "useSSL=true&sslMode=disable",
        "requireSSL=true&sslMode=allow",
      })
  void refusesWhatWouldBeReadInPlainText(String options) {
    assertThatThrownBy(() -> cipher(withTls, options))
        .isInstanceOf(Failure.class)
        .hasMessageContaining("Use sslMode=verify-full");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "useSSL=false",
        "useSSL=false&verifyServerCertificate=true",
        "ssl=false",
        "sslMode=DISABLED",
        "sslMode=disable&serverSslCert=ca.pem"
      })
  void readsInPlainTextWhenToldTo(String options) throws Exception {
    assertThat(cipher(withTls, options)).isEmpty();
  }

  /** The session's cipher as the server reports it: empty for plain text. */
  private static String cipher(int port, String options) throws SQLException {
    String url =
        "jdbc:mysql://%s:%d/?user=%s&%s".formatted(Ports.HOST, port, MariaDb.USER, options);
    try (Connection connection = new SourceDatabase(url, MariaDb.PASSWORD).connect();
        Statement statement = connection.createStatement();
        ResultSet status = statement.executeQuery("SHOW SESSION STATUS LIKE 'Ssl_cipher'")) {
      assertThat(status.next()).isTrue();
      return status.getString("Value");
    }
  }

  private static Path pem(Object content) throws Exception {
    Path file = Files.createTempFile(folder, "tls", ".pem");
    try (JcaPEMWriter writer = new JcaPEMWriter(Files.newBufferedWriter(file))) {
      writer.writeObject(content);
    }
    return file;
  }
}
