package io.firn.tools.cli.copy;

import io.firn.common.Failure;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Reduces the ways in which a URL can ask for TLS to the driver's one option {@code sslMode}.
 * MariaDB's driver ignores an option that it does not know, such as MySQL's {@code requireSSL}, and
 * then connects in plain text.
 */
final class TlsOptions {
  private static final String MODE = "sslMode";
  private static final Pattern PLAIN_TEXT = Pattern.compile("(?i)disabled?|allow|false|0");
  private static final Pattern TRUE = Pattern.compile("(?i)true|yes|1|");
  private static final Pattern FALSE = Pattern.compile("(?i)false|no|0");
  private static final Pattern ABOUT_TLS = Pattern.compile("(?i)ssl|tls|cert|(key|trust)store");

  /** What {@code a=1;useSSL=true}, with its wrong separator, leaves in the value of {@code a}. */
  private static final Pattern IN_A_VALUE = Pattern.compile("(?i)(ssl|tls)[\\w-]{0,20}=");

  private TlsOptions() {}

  /**
   * Sets {@code sslMode} in place of the older options. Throws a fatal Failure if the URL mentions
   * TLS and would still be read in plain text without having said so.
   *
   * @param options a map whose keys match in any letter case
   */
  static void normalize(Map<String, String> options) {
    // They are taken out because the driver would let useSSL override sslMode.
    Boolean use = take(options, "useSSL");
    Boolean require = take(options, "requireSSL");
    Boolean verify = take(options, "verifyServerCertificate");
    boolean asked = isTrue(use) || isTrue(require) || (use == null && isTrue(verify));
    String mode = options.getOrDefault(MODE, "");
    if (!mode.isEmpty()) {
      if (asked && PLAIN_TEXT.matcher(mode).matches()) {
        throw refusal("asks for TLS, and its sslMode allows plain text");
      }
    } else if (asked) {
      options.put(MODE, verification(options, verify));
    } else if (use == null && options.entrySet().stream().anyMatch(TlsOptions::mentionsTls)) {
      throw refusal("has an option about TLS, but none that turns TLS on");
    }
  }

  /** The certificate and the host name are both checked, unless the URL says otherwise. */
  private static String verification(Map<String, String> options, @Nullable Boolean verify) {
    if (verify != null ? !verify : isTrue(take(options, "trustServerCertificate"))) {
      return "trust";
    }
    return isTrue(take(options, "disableSslHostnameVerification")) ? "verify-ca" : "verify-full";
  }

  private static boolean mentionsTls(Map.Entry<String, String> option) {
    if (ABOUT_TLS.matcher(option.getKey()).find()) {
      return !FALSE.matcher(option.getValue()).matches();
    }
    return !option.getKey().equalsIgnoreCase("password")
        && IN_A_VALUE.matcher(option.getValue()).find();
  }

  /** Removes a true-or-false option, and returns its value or null. */
  private static @Nullable Boolean take(Map<String, String> options, String name) {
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

  private static Failure refusal(String reason) {
    return Failure.fatal(
        "--from %s. Use sslMode=verify-full for TLS, sslMode=trust for TLS without checking the certificate, or sslMode=disable for plain text, and join options with &."
            .formatted(reason));
  }
}
