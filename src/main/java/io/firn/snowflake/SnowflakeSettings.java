package io.firn.snowflake;

import static io.firn.snowflake.SettingValues.pairs;
import static io.firn.snowflake.SettingValues.required;
import static io.firn.snowflake.SettingValues.text;

import io.firn.common.HttpProxy;
import io.firn.row.TableName;
import io.firn.snowflake.auth.Credential;
import io.firn.snowflake.auth.LoginKey;
import io.firn.snowflake.auth.OAuth;
import io.firn.snowflake.sql.Sql;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.jspecify.annotations.Nullable;

/** Where the account is, how to log in, and which streaming service to use. */
public final class SnowflakeSettings {
  public static final String URL = "snowflake.url.name";
  public static final String USER = "snowflake.user.name";
  public static final String ROLE = "snowflake.role.name";
  public static final String DATABASE = "snowflake.database.name";
  public static final String SCHEMA = "snowflake.schema.name";
  public static final String PRIVATE_KEY = "snowflake.private.key";
  public static final String PASSPHRASE = "snowflake.private.key.passphrase";
  public static final String SERVICE = "firn.service";
  public static final String AUTHENTICATOR = "snowflake.authenticator";
  public static final String OAUTH_CLIENT_ID = "snowflake.oauth.client.id";
  public static final String OAUTH_CLIENT_SECRET = "snowflake.oauth.client.secret";
  public static final String OAUTH_REFRESH_TOKEN = "snowflake.oauth.refresh.token";
  public static final String OAUTH_ENDPOINT = "snowflake.oauth.token.endpoint";
  public static final String OAUTH_INCLUDE_SCOPE = "snowflake.oauth.include.scope";
  public static final String OAUTH_SCOPE = "snowflake.oauth.scope";
  public static final String PROXY_HOST = "jvm.proxy.host";
  public static final String PROXY_PORT = "jvm.proxy.port";
  public static final String NON_PROXY_HOSTS = "jvm.nonProxy.hosts";
  public static final String PROXY_USER = "jvm.proxy.username";
  public static final String PROXY_PASSWORD = "jvm.proxy.password";
  public static final String JDBC_MAP = "snowflake.jdbc.map";
  public static final String SDK_MAP = "snowflake.streaming.client.provider.override.map";
  public static final String CLIENT_LAG = "snowflake.streaming.max.client.lag";
  public static final String FLUSH_TIME = "buffer.flush.time";
  public static final String MEMORY_LIMIT = "snowflake.streaming.max.memory.limit.bytes";
  public static final String PREFIX_CHANNELS =
      "snowflake.streaming.channel.name.include.connector.name";
  public static final String FROM_PREFIXED = "enable.streaming.channel.offset.migration";
  public static final String MIGRATION = "snowflake.streaming.classic.offset.migration";
  public static final String MIGRATION_PREFIXED = MIGRATION + ".include.connector.name";
  public static final String TAKEOVER = "firn.channel.takeover";

  static final long MAX_LAG_SECONDS = 600;
  private static final long DEFAULT_LAG_SECONDS = 5;
  private static final String LOGIN_TIMEOUT = "loginTimeout";
  private static final String QUERY_TIMEOUT = "queryTimeout";
  private static final String SDK_LAG = "max_client_lag";
  private static final List<String> JDBC_LOGIN_PROPERTIES =
      List.of(
          "user",
          "privateKey",
          "authenticator",
          "token",
          "ssl",
          "db",
          "database",
          "schema",
          "role");

  /** Snowflake's two streaming services. */
  public enum Service {
    CLASSIC,
    HIGH_PERFORMANCE
  }

  private final AccountUrl url;
  private final String user;
  private final String role;
  private final String database;
  private final String schema;
  private final Credential credential;
  private final @Nullable HttpProxy proxy;
  private final Service service;
  private final Map<String, String> jdbcProperties;
  private final Map<String, String> sdkParameters;
  private final Duration flushLag;
  private final MigrationSettings takeover;

  public static void define(ConfigDef definition) {
    SnowflakeKeys.define(definition);
  }

  /** Throws a ConfigException for the first of {@link #problems}. */
  public SnowflakeSettings(AbstractConfig config) {
    url = AccountUrl.parse(text(config, URL));
    user = required(config, USER);
    role = Sql.resolve(required(config, ROLE));
    database = Sql.resolve(required(config, DATABASE));
    schema = Sql.resolve(required(config, SCHEMA));
    credential = credentialOf(config);
    proxy = proxyOf(config);
    service = serviceOf(config);
    jdbcProperties = jdbcPropertiesOf(config);
    flushLag = flushLagOf(config);
    sdkParameters = sdkParametersOf(config);
    takeover = MigrationSettings.parse(config);
  }

  /** Reads only these settings out of a connector's, for a command that needs no others. */
  public static SnowflakeSettings of(Map<String, String> settings) {
    ConfigDef definition = new ConfigDef();
    define(definition);
    return new SnowflakeSettings(new AbstractConfig(definition, settings, false));
  }

  /** What is wrong, by key. */
  public static Map<String, String> problems(AbstractConfig config) {
    Map<String, String> problems = new LinkedHashMap<>();
    List<Runnable> checks =
        List.of(
            () -> AccountUrl.parse(text(config, URL)),
            () -> required(config, USER),
            () -> required(config, ROLE),
            () -> required(config, DATABASE),
            () -> required(config, SCHEMA),
            () -> credentialOf(config),
            () -> proxyOf(config),
            () -> jdbcPropertiesOf(config),
            () -> sdkParametersOf(config),
            () -> MigrationSettings.parse(config));
    for (Runnable check : checks) {
      try {
        check.run();
      } catch (BadSetting e) {
        problems.putIfAbsent(e.key, e.problem);
      }
    }
    return problems;
  }

  private static Service serviceOf(AbstractConfig config) {
    return SettingValues.choice(config, SERVICE, Service.CLASSIC);
  }

  private static Credential credentialOf(AbstractConfig config) {
    if (!text(config, AUTHENTICATOR).equalsIgnoreCase("oauth")) {
      return LoginKey.parse(text(config, PRIVATE_KEY), text(config, PASSPHRASE));
    }
    OAuth oauth = OAuth.parse(config, AccountUrl.parse(text(config, URL)));
    if (oauth.refreshToken().isEmpty() && serviceOf(config) == Service.CLASSIC) {
      throw new BadSetting(
          OAUTH_REFRESH_TOKEN,
          "The classic service needs a refresh token. Give one, or set"
              + " firn.service=high_performance to use the client-credentials grant.");
    }
    return oauth;
  }

  private static @Nullable HttpProxy proxyOf(AbstractConfig config) {
    if (text(config, PROXY_HOST).isEmpty() && text(config, PROXY_PORT).isEmpty()) {
      return null;
    }
    String host = required(config, PROXY_HOST).replaceAll("^http://|/$", "");
    if (!host.matches("[\\w.-]+")) {
      throw new BadSetting(PROXY_HOST, "Give a host name alone, with no port.");
    }
    String port = text(config, PROXY_PORT);
    if (!port.matches("[1-9]\\d{0,4}") || Integer.parseInt(port) > 65535) {
      throw new BadSetting(PROXY_PORT, "Give the proxy's port, 1 to 65535.");
    }
    String user = text(config, PROXY_USER);
    String password = text(config, PROXY_PASSWORD);
    if (user.isEmpty() != password.isEmpty()) {
      throw new BadSetting(
          user.isEmpty() ? PROXY_USER : PROXY_PASSWORD,
          "Give both the proxy's user and its password, or neither.");
    }
    String exceptions = text(config, NON_PROXY_HOSTS);
    return new HttpProxy(
        host, Integer.parseInt(port), exceptions.replaceAll("[\\s,|]+", "|"), user, password);
  }

  private static Map<String, String> jdbcPropertiesOf(AbstractConfig config) {
    Map<String, String> properties = pairs(config, JDBC_MAP);
    for (String name : JDBC_LOGIN_PROPERTIES) {
      if (properties.containsKey(name)) {
        throw new BadSetting(
            JDBC_MAP, "Remove " + name + ": it comes from the snowflake.* login settings.");
      }
    }
    for (String name : List.of(LOGIN_TIMEOUT, QUERY_TIMEOUT)) {
      if (!properties.getOrDefault(name, "1").matches("[1-9]\\d{0,5}")) {
        throw new BadSetting(JDBC_MAP, "Give " + name + " as a whole number of seconds above 0.");
      }
    }
    return properties;
  }

  private static Duration flushLagOf(AbstractConfig config) {
    if (config.getLong(CLIENT_LAG) != null) {
      return Duration.ofSeconds(config.getLong(CLIENT_LAG));
    }
    String overridden = pairs(config, SDK_MAP).get(SDK_LAG);
    if (overridden != null && !overridden.matches("[1-9]\\d{0,8}")) {
      throw new BadSetting(SDK_MAP, "Give " + SDK_LAG + " as a whole number of seconds.");
    }
    long seconds =
        overridden != null
            ? Long.parseLong(overridden)
            : Objects.requireNonNullElse(config.getLong(FLUSH_TIME), DEFAULT_LAG_SECONDS);
    return Duration.ofSeconds(Math.min(seconds, MAX_LAG_SECONDS));
  }

  private static Map<String, String> sdkParametersOf(AbstractConfig config) {
    Map<String, String> parameters = new TreeMap<>();
    parameters.put("bdec_parquet_compression_algorithm", "ZSTD");
    pairs(config, SDK_MAP)
        .forEach((name, value) -> parameters.put(name.toLowerCase(Locale.ROOT), value));
    if (Boolean.parseBoolean(parameters.get("enable_iceberg_streaming"))) {
      throw new BadSetting(
          SDK_MAP, "Remove enable_iceberg_streaming: Firn does not write to Iceberg tables.");
    }
    parameters.put(SDK_LAG, flushLagOf(config).toSeconds() + " second");
    if (config.getLong(MEMORY_LIMIT) > 0) {
      parameters.put("max_memory_limit_in_bytes", config.getLong(MEMORY_LIMIT).toString());
    }
    return Map.copyOf(parameters);
  }

  public AccountUrl url() {
    return url;
  }

  public String user() {
    return user;
  }

  /** As Snowflake stores it, like the database and schema. */
  public String role() {
    return role;
  }

  public String database() {
    return database;
  }

  public String schema() {
    return schema;
  }

  public String schemaOf(TableName table) {
    return Objects.requireNonNullElse(table.schema(), schema);
  }

  /** The table's schema as SQL: {@code "DB"."SCHEMA"}. */
  public String qualifiedSchema(TableName table) {
    return Sql.quote(database) + "." + Sql.quote(schemaOf(table));
  }

  /** The table as SQL: {@code "DB"."SCHEMA"."TABLE"}. */
  public String qualified(TableName table) {
    return qualifiedSchema(table) + "." + Sql.quote(table.name());
  }

  /** The statement that gives the role a privilege, such as {@code INSERT ON TABLE t}. */
  public String grant(String privilege) {
    return "GRANT " + privilege + " TO ROLE " + Sql.quoteIfNeeded(role);
  }

  public Credential credential() {
    return credential;
  }

  public @Nullable HttpProxy proxy() {
    return proxy;
  }

  public Service service() {
    return service;
  }

  /** The longest that a row waits in the client before it is sent. */
  public Duration flushLag() {
    return flushLag;
  }

  /** The classic SDK's parameter overrides. */
  public Map<String, String> sdkParameters() {
    return sdkParameters;
  }

  public Map<String, String> jdbcProperties() {
    return jdbcProperties;
  }

  public Duration loginLimit() {
    return Duration.ofSeconds(Long.parseLong(jdbcProperties.getOrDefault(LOGIN_TIMEOUT, "15")));
  }

  /** How long a task's statement may run. */
  public Duration statementLimit() {
    return Duration.ofSeconds(Long.parseLong(jdbcProperties.getOrDefault(QUERY_TIMEOUT, "60")));
  }

  public MigrationSettings takeover() {
    return takeover;
  }
}
