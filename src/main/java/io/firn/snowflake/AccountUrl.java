package io.firn.snowflake;

import java.net.URI;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where an account is. The host is in lower case and has at least three labels. */
public record AccountUrl(boolean secure, String host, int port) {
  private static final Pattern FORM =
      Pattern.compile(
          "(?:(https?|jdbc:snowflake)://)?"
              + "(localhost|\\w[\\w-]*(?:\\.\\w(?:[\\w-]*\\w)?){2,9})(?::(\\d{1,5}))?/?");
  private static final Pattern LOOPBACK =
      Pattern.compile("localhost|127(\\.(25[0-5]|2[0-4]\\d|1?\\d?\\d)){3}");

  static AccountUrl parse(String text) {
    Matcher url = FORM.matcher(text.strip().toLowerCase(Locale.ROOT));
    if (!url.matches() || url.group(2).equals("app.snowflake.com")) {
      throw new IllegalArgumentException(
          "Give the account's URL, https://ORG-ACCOUNT.snowflakecomputing.com, with no path or"
              + " query. It is not the address of Snowsight in the browser.");
    }
    boolean secure = !"http".equals(url.group(1));
    if (!secure && !isLoopback(url.group(2))) {
      throw new IllegalArgumentException(
          "Plain http is accepted only for localhost and 127.x.x.x. Use https.");
    }
    int port = url.group(3) != null ? Integer.parseInt(url.group(3)) : secure ? 443 : 80;
    if (port < 1 || port > 65535) {
      throw new IllegalArgumentException("The port must be from 1 to 65535.");
    }
    // Snowflake's libraries refuse a host of fewer than three labels.
    return new AccountUrl(
        secure, url.group(2).equals("localhost") ? "127.0.0.1" : url.group(2), port);
  }

  public static boolean isLoopback(String host) {
    return LOOPBACK.matcher(host).matches();
  }

  /** The account's name as a key-pair token spells it. */
  public String account() {
    String name = host.substring(0, host.indexOf('.'));
    if (host.contains(".global.") && name.contains("-")) {
      name = name.substring(0, name.lastIndexOf('-'));
    }
    return name.toUpperCase(Locale.ROOT);
  }

  /**
   * A path on one of the account's hosts. The JDK refuses an underscore in a host, and Snowflake
   * serves each such host with hyphens too.
   */
  public URI on(String otherHost, String path) {
    return URI.create(new AccountUrl(secure, otherHost.replace('_', '-'), port) + path);
  }

  @Override
  public String toString() {
    return (secure ? "https://" : "http://") + host + ":" + port;
  }
}
