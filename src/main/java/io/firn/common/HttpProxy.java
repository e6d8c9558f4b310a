package io.firn.common;

import static java.util.regex.Pattern.CASE_INSENSITIVE;

import java.util.Arrays;
import java.util.regex.Pattern;

/**
 * The connector's HTTP proxy.
 *
 * @param exceptions hosts to reach directly, in the form of Java's {@code http.nonProxyHosts}
 * @param user empty if the proxy needs no login
 */
public record HttpProxy(String host, int port, String exceptions, String user, String password) {
  /** Whether requests to the host go through this proxy. */
  public boolean appliesTo(String target) {
    return Arrays.stream(exceptions.split("\\|"))
        .map(glob -> Pattern.quote(glob).replace("*", "\\E.*\\Q"))
        .noneMatch(regex -> Pattern.compile(regex, CASE_INSENSITIVE).matcher(target).matches());
  }

  @Override
  public String toString() {
    return host + ":" + port;
  }
}
