package io.firn.tools.cli.copy;

import io.firn.common.Failure;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reduces the ways in which a URL can ask for TLS to the drivers' one option {@code sslMode}. Each
 * driver ignores an option that it does not know, such as MySQL's {@code requireSSL}, and may then
 * connect in plain text. A fatal Failure is thrown if the URL mentions TLS and could still be read
 * in plain text without having said so. The maps' keys match in any letter case.
 */
final class TlsOptions {
  static final String MODE = "sslMode";

  private static final String MYSQL_REMEDY =
      "Use sslMode=verify-full for TLS, sslMode=trust for TLS without checking the certificate, or sslMode=disable for plain text";
  private static final String POSTGRES_REMEDY =
      "Use sslmode=verify-full for TLS, sslmode=require for TLS without checking the certificate, or sslmode=disable for plain text";
  private static final Pattern PLAIN_TEXT =
      Pattern.compile("(?i)disabled?|allow|prefer(red)?|false|0");
  private static final Pattern TRUE = Pattern.compile("(?i)true|yes|1|");
  private static final Pattern FALSE = Pattern.compile("(?i)false|no|0");
  private static final Pattern ABOUT_TLS = Pattern.compile("(?i)ssl|tls|cert|(key|trust)store");

  /** What {@code a=1;useSSL=true}, with its wrong separator, leaves in the value of {@code a}. */
  private static final Pattern IN_A_VALUE = Pattern.compile("(?i)(ssl|tls)[\\w-]{0,20}=");

  private final Map<String, String> options;
  private final String remedy;

  private TlsOptions(Map<String, String> options, String remedy) {
    this.options = options;
    this.remedy = remedy;
  }

  /** Leaves no mode if TLS is to be used only where the server offers it. */
  static void normalizeForMySql(Map<String, String> options) {
    boolean declined =
        Stream.of("useSSL", "ssl", "tls")
            .anyMatch(name -> FALSE.matcher(options.getOrDefault(name, "")).matches());
    new TlsOptions(options, MYSQL_REMEDY).normalize("trust");
    String mode = options.getOrDefault(MODE, "");
    if (mode.isEmpty() && declined) {
      options.put(MODE, "disable");
    } else if (mode.isEmpty() || mode.equalsIgnoreCase("preferred")) {
      options.remove(MODE);
    }
  }

  /**
   * The mode that is left if none was chosen uses TLS only where the server offers it.
   *
   * @param environment has the mode and root certificate that psql takes if the URL has none
   */
  static void normalizeForPostgres(Map<String, String> options, Map<String, String> environment) {
    TlsOptions tls = new TlsOptions(options, POSTGRES_REMEDY);
    // The driver would read ssl=1 as false.
    Boolean ssl = tls.take("ssl");
    if (isTrue(ssl)) {
      options.put("useSSL", "true");
    }
    String root = environment.getOrDefault("PGSSLROOTCERT", "");
    String mode = environment.getOrDefault("PGSSLMODE", "");
    if (mode.isEmpty()) {
      // With this word in place of a file, psql accepts no weaker mode.
      mode = root.equals("system") ? "verify-full" : "prefer";
    }
    // A mode that allows plain text is taken last, so that it excuses no mistake in the URL.
    if (!PLAIN_TEXT.matcher(mode).matches() && !options.containsKey("useSSL")) {
      options.putIfAbsent(MODE, mode);
    }
    tls.normalize("require");
    options.putIfAbsent(MODE, mode);
    if (!root.isEmpty()) {
      options.putIfAbsent("sslrootcert", root);
    }
    // PostgreSQL's own clients check a root certificate that is there, and the driver does not.
    Path usual = Path.of(environment.getOrDefault("HOME", ""), ".postgresql", "root.crt");
    if (usual.isAbsolute() && Files.exists(usual)) {
      options.putIfAbsent("sslrootcert", usual.toString());
    }
    if ("require".equalsIgnoreCase(options.get(MODE)) && options.containsKey("sslrootcert")) {
      options.put(MODE, "verify-ca");
    }
    boolean namesRevoked =
        Stream.of(
                options.get("sslcrl"),
                options.get("sslcrldir"),
                environment.get("PGSSLCRL"),
                environment.get("PGSSLCRLDIR"))
            .anyMatch(list -> list != null && !list.isEmpty());
    if (namesRevoked && !"disable".equalsIgnoreCase(options.get(MODE))) {
      throw Failure.fatal(
          "firn copy cannot check a list of revoked certificates. Remove sslcrl and sslcrldir from"
              + " --from, and unset PGSSLCRL and PGSSLCRLDIR. To trust only the server's own"
              + " certificate, name that with sslrootcert=FILE.");
    }
  }

  /** {@code unchecked} is the driver's mode that encrypts and does not check the certificate. */
  private void normalize(String unchecked) {
    // They are taken out because MariaDB's driver would let useSSL override sslMode.
    Boolean use = take("useSSL");
    Boolean require = take("requireSSL");
    Boolean verify = take("verifyServerCertificate");
    boolean asked = isTrue(use) || isTrue(require) || (use == null && isTrue(verify));
    String mode = options.getOrDefault(MODE, "");
    if (!mode.isEmpty()) {
      if (asked && PLAIN_TEXT.matcher(mode).matches()) {
        throw refusal("asks for TLS, and its sslMode allows plain text");
      }
    } else if (asked) {
      options.put(MODE, verification(verify, unchecked));
    } else if (use == null && options.entrySet().stream().anyMatch(TlsOptions::mentionsTls)) {
      throw refusal("has an option about TLS, but none that turns TLS on");
    }
  }

  /** The certificate and the host name are both checked, unless the URL says otherwise. */
  private String verification(@Nullable Boolean verify, String unchecked) {
    if (verify != null ? !verify : isTrue(take("trustServerCertificate"))) {
      return unchecked;
    }
    return isTrue(take("disableSslHostnameVerification")) ? "verify-ca" : "verify-full";
  }

  private static boolean mentionsTls(Map.Entry<String, String> option) {
    if (ABOUT_TLS.matcher(option.getKey()).find()) {
      return !FALSE.matcher(option.getValue()).matches();
    }
    return !option.getKey().equalsIgnoreCase("password")
        && IN_A_VALUE.matcher(option.getValue()).find();
  }

  /** Removes a true-or-false option, and returns its value or null. */
  private @Nullable Boolean take(String name) {
    String value = options.remove(name);
    if (value == null) {
      return null;
    }
    if (!TRUE.matcher(value).matches() && !FALSE.matcher(value).matches()) {
      throw refusal("gives " + name + " a value other than true or false");
    }
    return TRUE.matcher(value).matches();
  }

  private static boolean isTrue(@Nullable Boolean option) {
    return option != null && option;
  }

  private Failure refusal(String reason) {
    return Failure.fatal("--from %s. %s, and join options with &.".formatted(reason, remedy));
  }
}
