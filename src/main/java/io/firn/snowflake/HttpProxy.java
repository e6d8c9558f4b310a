package io.firn.snowflake;

import static io.firn.snowflake.SettingValues.required;
import static io.firn.snowflake.SettingValues.text;
import static java.util.regex.Pattern.CASE_INSENSITIVE;

import java.util.Arrays;
import java.util.regex.Pattern;
import org.apache.kafka.common.config.AbstractConfig;
import org.jspecify.annotations.Nullable;

/**
 * The connector's HTTP proxy.
 *
 * @param exceptions hosts to reach directly, in the form of Java's {@code http.nonProxyHosts}
 * @param user empty if the proxy needs no login
 */
public record HttpProxy(String host, int port, String exceptions, String user, String password) {
  static @Nullable HttpProxy parse(AbstractConfig config) {
    if (text(config, SnowflakeSettings.PROXY_HOST).isEmpty()
        && text(config, SnowflakeSettings.PROXY_PORT).isEmpty()) {
      return null;
    }
    String host = required(config, SnowflakeSettings.PROXY_HOST).replaceAll("^http://|/$", "");
    if (!host.matches("[\\w.-]+")) {
      throw new BadSetting(SnowflakeSettings.PROXY_HOST, "Give a host name alone, with no port.");
    }
    String port = text(config, SnowflakeSettings.PROXY_PORT);
    if (!port.matches("[1-9]\\d{0,4}") || Integer.parseInt(port) > 65535) {
      throw new BadSetting(SnowflakeSettings.PROXY_PORT, "Give the proxy's port, 1 to 65535.");
    }
    String user = text(config, SnowflakeSettings.PROXY_USER);
    String password = text(config, SnowflakeSettings.PROXY_PASSWORD);
    if (user.isEmpty() != password.isEmpty()) {
      throw new BadSetting(
          user.isEmpty() ? SnowflakeSettings.PROXY_USER : SnowflakeSettings.PROXY_PASSWORD,
          "Give both the proxy's user and its password, or neither.");
    }
    String exceptions = text(config, SnowflakeSettings.NON_PROXY_HOSTS);
    return new HttpProxy(
        host, Integer.parseInt(port), exceptions.replaceAll("[\\s,|]+", "|"), user, password);
  }

  /** Whether requests to the host go through this proxy. */
  public boolean carries(String target) {
    return Arrays.stream(exceptions.split("\\|"))
        .map(glob -> Pattern.quote(glob).replace("*", "\\E.*\\Q"))
        .noneMatch(regex -> Pattern.compile(regex, CASE_INSENSITIVE).matcher(target).matches());
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
