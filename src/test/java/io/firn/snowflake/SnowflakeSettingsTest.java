package io.firn.snowflake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.common.HttpProxy;
import io.firn.common.SettingsReader;
import io.firn.testing.Account;
import java.io.StringWriter;
import java.security.KeyPairGenerator;
import java.security.MessageDigest;
import java.security.PrivateKey;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.bouncycastle.asn1.ASN1ObjectIdentifier;
import org.bouncycastle.jce.provider.BouncyCastleProvider;
import org.bouncycastle.openssl.PKCS8Generator;
import org.bouncycastle.openssl.jcajce.JcaMiscPEMGenerator;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.openssl.jcajce.JceOpenSSLPKCS8EncryptorBuilder;
import org.bouncycastle.openssl.jcajce.JcePEMEncryptorBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SnowflakeSettingsTest {
  private static final PrivateKey KEY = Account.KEYS.getPrivate();
  private static final String PASSPHRASE = "correct horse";
  private static final BouncyCastleProvider PROVIDER = new BouncyCastleProvider();

  @Test
  void readsEveryKeyFormatHoweverItWasPasted() throws Exception {
    String fingerprint =
        "SHA256:"
            + base64(
                MessageDigest.getInstance("SHA-256").digest(Account.KEYS.getPublic().getEncoded()));
    for (String pem :
        List.of(
            pem(new JcaPKCS8Generator(KEY, null)),
            pem(KEY),
            encryptedPkcs8(PKCS8Generator.AES_256_CBC),
            encryptedPkcs8(PKCS8Generator.DES3_CBC),
            encryptedPkcs8(PKCS8Generator.PBE_SHA1_3DES),
            encryptedPkcs1("AES-128-CBC"),
            encryptedPkcs1("DES-EDE3-CBC"))) {
      for (String pasted :
          List.of(
              pem,
              "\uFEFF" + pem.replace("\n", "\r\n"),
              pem.replace("\n", " "),
              pem.replace("\n", ""),
              '"' + pem.replace("\n", "\\n") + '"',
              "Bag Attributes\n  localKeyID: 01\n" + pem,
              pem.replaceAll("-----[A-Z ]+-----|\n", ""),
              base64(pem.getBytes(UTF_8)))) {
        assertThat(
                ((LoginKey)
                        settings(
                                SnowflakeSettings.PRIVATE_KEY,
                                pasted,
                                SnowflakeSettings.PASSPHRASE,
                                PASSPHRASE)
                            .credential())
                    .fingerprint())
            .as(pasted)
            .isEqualTo(fingerprint);
      }
    }
  }

  @Test
  void namesWhatIsWrongWithAKeyWithoutQuotingIt() throws Exception {
    KeyPairGenerator weak = KeyPairGenerator.getInstance("RSA");
    weak.initialize(1024);
    String whole = base64(KEY.getEncoded());
    Map.of(
            "",
            "Give the user's private key",
            "/etc/kafka/rsa_key.p8",
            "not its path",
            whole.substring(0, 800),
            "not a whole RSA private key",
            pem(Account.KEYS.getPublic()),
            "public key",
            pem(weak.generateKeyPair().getPrivate()),
            "2048 bits",
            pem(new JcaPKCS8Generator(ellipticKey(), null)),
            "not a whole RSA private key",
            "-----BEGIN OPENSSH PRIVATE KEY-----",
            "ssh-keygen")
        .forEach(
            (key, problem) ->
                assertThat(problems(SnowflakeSettings.PRIVATE_KEY, key))
                    .containsOnlyKeys(SnowflakeSettings.PRIVATE_KEY)
                    .extractingByKey(SnowflakeSettings.PRIVATE_KEY)
                    .asString()
                    .contains(problem));
    assertThatThrownBy(() -> settings(SnowflakeSettings.PRIVATE_KEY, whole.substring(0, 800)))
        .isInstanceOf(ConfigException.class)
        .hasNoCause()
        .hasMessageNotContaining(whole.substring(100, 120));
  }

  @Test
  void blamesThePassphraseForAnEncryptedKeyThatItDoesNotOpen() throws Exception {
    for (String key :
        List.of(encryptedPkcs8(PKCS8Generator.AES_256_CBC), encryptedPkcs1("AES-256-CBC"))) {
      assertThat(problems(SnowflakeSettings.PRIVATE_KEY, key).get(SnowflakeSettings.PASSPHRASE))
          .contains("is encrypted");
      assertThat(
              problems(SnowflakeSettings.PRIVATE_KEY, key, SnowflakeSettings.PASSPHRASE, "hunter2")
                  .get(SnowflakeSettings.PASSPHRASE))
          .contains("does not decrypt")
          .doesNotContain("hunter2");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "https://Org-Acct.snowflakecomputing.com:443, https://org-acct.snowflakecomputing.com:443, ORG-ACCT",
    "xy1.eu-west-1.snowflakecomputing.com/, https://xy1.eu-west-1.snowflakecomputing.com:443, XY1",
    "jdbc:snowflake://a_b.snowflakecomputing.com, https://a_b.snowflakecomputing.com:443, A_B",
    "xy1-abc.global.snowflakecomputing.com, https://xy1-abc.global.snowflakecomputing.com:443, XY1",
    "http://localhost:8080, http://127.0.0.1:8080, 127"
  })
  void readsUrlsAsPeopleWriteThem(String given, String url, String account) {
    AccountUrl parsed = settings(SnowflakeSettings.URL, given).url();
    assertThat(parsed).hasToString(url);
    assertThat(parsed.account()).isEqualTo(account);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "http://a.snowflakecomputing.com",
        "http://127.0.0.1.example.com",
        "http://localhost.example.com",
        "https://app.snowflake.com/org/acct",
        "org-acct",
        "https://me:hunter2@a.snowflakecomputing.com",
        "a.snowflakecomputing.com?password=hunter2",
        "a.snowflakecomputing.com:70000"
      })
  void refusesUrlsThatAreUnsafeOrNoAccounts(String url) {
    assertThat(problems(SnowflakeSettings.URL, url).get(SnowflakeSettings.URL))
        .isNotNull()
        .doesNotContain("hunter2");
  }

  @Test
  void foldsNamesUnlessTheyAreQuoted() {
    SnowflakeSettings settings =
        settings(SnowflakeSettings.DATABASE, "sales", SnowflakeSettings.SCHEMA, "\"raw \"\"1\"");
    assertThat(List.of(settings.database(), settings.schema())).containsExactly("SALES", "raw \"1");
  }

  @Test
  void takesTheLagFromTheMostSpecificSetting() {
    String lag = SnowflakeSettings.CLIENT_LAG;
    String flush = SnowflakeSettings.FLUSH_TIME;
    assertThat(settings().flushLag()).isEqualTo(Duration.ofSeconds(5));
    assertThat(settings(flush, "2").flushLag()).isEqualTo(Duration.ofSeconds(2));
    assertThat(settings(flush, "3600").flushLag()).isEqualTo(Duration.ofMinutes(10));
    assertThat(settings(flush, "2", lag, "30").flushLag()).isEqualTo(Duration.ofSeconds(30));
    assertThat(
            settings(flush, "2", SnowflakeSettings.SDK_MAP, "MAX_CLIENT_LAG:7, Io_Time_Cpu_Ratio:3")
                .sdkParameters())
        .isEqualTo(
            Map.of(
                "max_client_lag", "7 second",
                "io_time_cpu_ratio", "3",
                "bdec_parquet_compression_algorithm", "ZSTD"));
  }

  @Test
  void reportsEveryProblemAgainstItsOwnKey() {
    assertThat(
            problems(
                SnowflakeSettings.USER, " ",
                SnowflakeSettings.PROXY_HOST, "proxy",
                SnowflakeSettings.JDBC_MAP, "SSL:off",
                SnowflakeSettings.SDK_MAP, "max_chunks_in_blob",
                SnowflakeSettings.TAKEOVER, "orders:maybe"))
        .containsOnlyKeys(
            SnowflakeSettings.USER,
            SnowflakeSettings.PROXY_PORT,
            SnowflakeSettings.JDBC_MAP,
            SnowflakeSettings.SDK_MAP,
            SnowflakeSettings.TAKEOVER);
  }

  @Test
  void oauthNeedsARefreshTokenOnClassicAndNeverGoesInTheClear() {
    Map<String, String> oauth =
        config(
            SnowflakeSettings.AUTHENTICATOR, "OAuth",
            SnowflakeSettings.OAUTH_CLIENT_ID, "id",
            SnowflakeSettings.OAUTH_CLIENT_SECRET, "hunter2");
    assertThat(problems(oauth)).containsOnlyKeys(SnowflakeSettings.OAUTH_REFRESH_TOKEN);
    oauth.put(SnowflakeSettings.SERVICE, "HIGH_PERFORMANCE");
    assertThat(SnowflakeSettings.of(oauth).credential().toString()).doesNotContain("hunter2");
    oauth.put(SnowflakeSettings.OAUTH_ENDPOINT, "http://login.example.com/token");
    assertThat(problems(oauth)).containsOnlyKeys(SnowflakeSettings.OAUTH_ENDPOINT);
  }

  @Test
  void proxyExceptionsAreGlobs() {
    HttpProxy proxy =
        settings(
                SnowflakeSettings.PROXY_HOST, "proxy",
                SnowflakeSettings.PROXY_PORT, "3128",
                SnowflakeSettings.NON_PROXY_HOSTS, "*.Example.com, localhost")
            .proxy();
    assertThat(
            List.of("a.example.com", "localhost", "a-example.com").stream().map(proxy::appliesTo))
        .containsExactly(false, false, true);
  }

  private static Map<String, String> config(String... changes) {
    Map<String, String> config = new HashMap<>();
    config.put(SnowflakeSettings.URL, "https://a.snowflakecomputing.com");
    config.put(SnowflakeSettings.USER, "u");
    config.put(SnowflakeSettings.ROLE, "r");
    config.put(SnowflakeSettings.DATABASE, "d");
    config.put(SnowflakeSettings.SCHEMA, "s");
    config.put(SnowflakeSettings.PRIVATE_KEY, base64(KEY.getEncoded()));
    for (int i = 0; i < changes.length; i += 2) {
      config.put(changes[i], changes[i + 1]);
    }
    return config;
  }

  private static SnowflakeSettings settings(String... changes) {
    return SnowflakeSettings.of(config(changes));
  }

  private static Map<String, String> problems(String... changes) {
    return problems(config(changes));
  }

  private static Map<String, String> problems(Map<String, String> config) {
    SettingsReader reader = new SettingsReader(config);
    var unused = new SnowflakeSettings(reader);
    return reader.problems();
  }

  private static PrivateKey ellipticKey() throws Exception {
    return KeyPairGenerator.getInstance("EC").generateKeyPair().getPrivate();
  }

  private static String encryptedPkcs8(ASN1ObjectIdentifier cipher) throws Exception {
    return pem(
        new JcaPKCS8Generator(
            KEY,
            new JceOpenSSLPKCS8EncryptorBuilder(cipher)
                .setProvider(PROVIDER)
                .setPassword(PASSPHRASE.toCharArray())
                .build()));
  }

  private static String encryptedPkcs1(String cipher) throws Exception {
    return pem(
        new JcaMiscPEMGenerator(
            KEY,
            new JcePEMEncryptorBuilder(cipher)
                .setProvider(PROVIDER)
                .build(PASSPHRASE.toCharArray())));
  }

  private static String pem(Object object) throws Exception {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
      writer.writeObject(object);
    }
    return text.toString();
  }

  private static String base64(byte[] bytes) {
    return Base64.getEncoder().encodeToString(bytes);
  }
}
