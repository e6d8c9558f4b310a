package io.firn.snowflake.classic;

import io.firn.common.HttpProxy;
import io.firn.common.Sql;
import io.firn.snowflake.LazyResource;
import io.firn.snowflake.LoginKey;
import io.firn.snowflake.OAuth;
import io.firn.snowflake.SnowflakeSettings;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClientFactory;
import net.snowflake.ingest.streaming.internal.SnowflakeStreamingIngestClientInternal;
import net.snowflake.ingest.utils.Constants;
import net.snowflake.ingest.utils.HttpUtil;
import net.snowflake.ingest.utils.SnowflakeURL;
import net.snowflake.ingest.utils.Utils;
import org.jspecify.annotations.Nullable;

/**
 * The SDK client that a connector's tasks in this worker share, since Snowflake bills per client.
 */
final class SharedClient {
  private static final Map<Config, SharedClient> IN_USE = new HashMap<>();

  /** Guards the system properties from which the SDK reads its proxy while it builds a client. */
  private static final ReadWriteLock PROXY_PROPERTIES = new ReentrantReadWriteLock();

  /** All that a client is built from: tasks with equal configs can share one. */
  record Config(
      String name,
      Map<String, String> login,
      Map<String, String> parameters,
      @Nullable HttpProxy proxy) {

    static Config of(SnowflakeSettings settings, String connector) {
      Map<String, String> login = new HashMap<>();
      login.put(Constants.ACCOUNT_URL, settings.url().toString());
      login.put(Constants.USER, settings.user());
      login.put(Constants.ROLE, Sql.quoteIfNeeded(settings.role()));
      if (settings.credential() instanceof LoginKey key) {
        login.put(
            Constants.PRIVATE_KEY,
            Base64.getEncoder().encodeToString(key.privateKey().getEncoded()));
      } else if (settings.credential() instanceof OAuth oauth) {
        login.put(Constants.AUTHORIZATION_TYPE, Constants.OAUTH);
        login.put(Constants.OAUTH_CLIENT_ID, oauth.clientId());
        login.put(Constants.OAUTH_CLIENT_SECRET, oauth.clientSecret());
        login.put(Constants.OAUTH_REFRESH_TOKEN, oauth.refreshToken());
        login.put(Constants.OAUTH_TOKEN_ENDPOINT, oauth.endpoint().toString());
      }
      // The name shows in ACCOUNT_USAGE, and the SDK puts it into JMX names unquoted.
      String name = "FIRN_" + connector.replaceAll("[,=:\"*?\\p{Cntrl}]", "_");
      return new Config(name, login, settings.sdkParameters(), settings.proxy());
    }

    @Override
    public String toString() {
      return name;
    }
  }

  private final Config config;
  private final LazyResource<SnowflakeStreamingIngestClient> clients;
  private int users;

  private SharedClient(Config config) {
    this.config = config;
    clients = new LazyResource<>("streaming client " + config.name(), () -> build(config));
  }

  /** Does no I/O. Each call needs one {@link #release}. */
  static SharedClient acquire(Config config) {
    synchronized (IN_USE) {
      SharedClient shared = IN_USE.computeIfAbsent(config, SharedClient::new);
      shared.users++;
      return shared;
    }
  }

  void release() {
    synchronized (IN_USE) {
      if (--users == 0) {
        IN_USE.remove(config);
        clients.close();
      }
    }
  }

  /** The client, built anew if the SDK has closed it, as it does after a failover. */
  SnowflakeStreamingIngestClient get() {
    SnowflakeStreamingIngestClient client = clients.get();
    if (client.isClosed()) {
      clients.discard(client);
    }
    return clients.get();
  }

  void discard(SnowflakeStreamingIngestClient client) {
    clients.discard(client);
  }

  private static SnowflakeStreamingIngestClient build(Config config) {
    Properties login = new Properties();
    login.putAll(config.login());
    HttpProxy proxy = config.proxy();
    Lock lock = proxy == null ? PROXY_PROPERTIES.readLock() : PROXY_PROPERTIES.writeLock();
    lock.lock();
    try {
      return proxy != null
          ? buildWithProxy(proxy, config, login)
          : SnowflakeStreamingIngestClientFactory.builder(config.name())
              .setProperties(login)
              .setParameterOverrides(new HashMap<>(config.parameters()))
              .build();
    } finally {
      lock.unlock();
    }
  }

  /**
   * The SDK's factory keeps one HTTP client for the whole worker, so all connectors would get the
   * first one's proxy. This calls the SDK's internal constructor with an HTTP client of its own.
   * The SDK reads the proxy from system properties, which are set here and then put back.
   */
  private static SnowflakeStreamingIngestClient buildWithProxy(
      HttpProxy proxy, Config config, Properties login) {
    SnowflakeURL url = new SnowflakeURL(login.getProperty(Constants.ACCOUNT_URL));
    // Closing any client fails unless the shared HTTP client has been set up.
    HttpUtil.getHttpClient(url.getAccount());
    // Other HTTP in the worker sees the properties meanwhile, so its non-proxy hosts stay listed.
    String exceptions = System.getProperty(HttpUtil.NON_PROXY_HOSTS, "localhost|127.*");
    exceptions += proxy.exceptions().isEmpty() ? "" : "|" + proxy.exceptions();
    Map<String, @Nullable String> before = new HashMap<>();
    Map.of(
            HttpUtil.USE_PROXY, "true",
            HttpUtil.PROXY_HOST, proxy.host(),
            HttpUtil.PROXY_PORT, Integer.toString(proxy.port()),
            HttpUtil.NON_PROXY_HOSTS, exceptions,
            HttpUtil.HTTP_PROXY_USER, proxy.user(),
            HttpUtil.HTTP_PROXY_PASSWORD, proxy.password())
        .forEach((key, value) -> before.put(key, System.setProperty(key, value)));
    try {
      return new SnowflakeStreamingIngestClientInternal<>(
          config.name(),
          url,
          Utils.createProperties(login),
          HttpUtil.initHttpClient(!proxy.appliesTo(url.getUrlWithoutPort())),
          /* isTestMode= */ false,
          /* requestBuilder= */ null,
          new HashMap<>(config.parameters()));
    } finally {
      before.forEach((key, value) -> System.getProperties().compute(key, (k, ours) -> value));
    }
  }
}
