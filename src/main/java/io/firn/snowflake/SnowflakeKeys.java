package io.firn.snowflake;

import static org.apache.kafka.common.config.ConfigDef.Importance.HIGH;
import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.NO_DEFAULT_VALUE;
import static org.apache.kafka.common.config.ConfigDef.Type.BOOLEAN;
import static org.apache.kafka.common.config.ConfigDef.Type.LIST;
import static org.apache.kafka.common.config.ConfigDef.Type.LONG;
import static org.apache.kafka.common.config.ConfigDef.Type.PASSWORD;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;

import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Validator;
import org.jspecify.annotations.Nullable;

/** The types, defaults and documentation of {@link SnowflakeSettings}, a group at a time. */
final class SnowflakeKeys {
  private final ConfigDef definition;
  private final String group;
  private int order;

  private SnowflakeKeys(ConfigDef definition, String group) {
    this.definition = definition;
    this.group = group;
  }

  static void define(ConfigDef definition) {
    new SnowflakeKeys(definition, "Snowflake login").login();
    new SnowflakeKeys(definition, "Proxy").proxy();
    new SnowflakeKeys(definition, "Streaming").streaming();
  }

  private void login() {
    key(
        SnowflakeSettings.URL,
        STRING,
        NO_DEFAULT_VALUE,
        HIGH,
        "The account's URL, such as https://myorg-myaccount.snowflakecomputing.com. The"
            + " scheme and port are optional. Plain http is accepted for loopback only.");
    key(SnowflakeSettings.USER, STRING, NO_DEFAULT_VALUE, HIGH, "The user's login name.");
    key(SnowflakeSettings.ROLE, STRING, NO_DEFAULT_VALUE, HIGH, "The role that writes the tables.");
    key(
        SnowflakeSettings.DATABASE,
        STRING,
        NO_DEFAULT_VALUE,
        HIGH,
        "The database of all tables. As in SQL, a name is read as upper case unless it is in"
            + " double quotes.");
    key(
        SnowflakeSettings.SCHEMA,
        STRING,
        NO_DEFAULT_VALUE,
        HIGH,
        "The schema of tables that name no other.");
    key(
        SnowflakeSettings.PRIVATE_KEY,
        PASSWORD,
        "",
        HIGH,
        "The text of the user's RSA private key: PKCS#8 or PKCS#1, encrypted or not, as PEM"
            + " or as one line of Base64.");
    key(SnowflakeSettings.PASSPHRASE, PASSWORD, "", MEDIUM, "The passphrase of an encrypted key.");
    key(
        SnowflakeSettings.AUTHENTICATOR,
        STRING,
        "snowflake_jwt",
        oneOf("snowflake_jwt", "oauth"),
        LOW,
        "How to log in: snowflake_jwt for a key pair, or oauth.");
    key(SnowflakeSettings.OAUTH_CLIENT_ID, STRING, "", LOW, "The OAuth client's id.");
    key(SnowflakeSettings.OAUTH_CLIENT_SECRET, PASSWORD, "", LOW, "The OAuth client's secret.");
    key(
        SnowflakeSettings.OAUTH_REFRESH_TOKEN,
        PASSWORD,
        "",
        LOW,
        "The OAuth refresh token. Without one, the client-credentials grant is used, which"
            + " only the high-performance service supports.");
    key(
        SnowflakeSettings.OAUTH_ENDPOINT,
        STRING,
        "",
        LOW,
        "The URL that issues access tokens. By default, the account's own.");
    key(
        SnowflakeSettings.OAUTH_INCLUDE_SCOPE,
        BOOLEAN,
        false,
        LOW,
        "Whether to send a scope when asking for an access token. The classic SDK never sends"
            + " one.");
    key(
        SnowflakeSettings.OAUTH_SCOPE,
        STRING,
        "",
        LOW,
        "The scope to send. By default, session:role: followed by the role.");
    key(
        SnowflakeSettings.JDBC_MAP,
        PASSWORD,
        "",
        LOW,
        "More properties for the JDBC driver, as name:value,name:value.");
  }

  private void proxy() {
    key(
        SnowflakeSettings.PROXY_HOST,
        STRING,
        "",
        LOW,
        "The HTTP proxy for this connector's traffic to Snowflake.");
    key(SnowflakeSettings.PROXY_PORT, STRING, "", LOW, "The proxy's port.");
    key(
        SnowflakeSettings.NON_PROXY_HOSTS,
        STRING,
        "",
        LOW,
        "Hosts to reach directly, separated by commas or bars. A * matches any text.");
    key(SnowflakeSettings.PROXY_USER, STRING, "", LOW, "The user for a proxy that needs a login.");
    key(SnowflakeSettings.PROXY_PASSWORD, PASSWORD, "", LOW, "That user's password.");
  }

  private void streaming() {
    key(
        SnowflakeSettings.SERVICE,
        STRING,
        "classic",
        oneOf("classic", "high_performance"),
        HIGH,
        "The Snowpipe Streaming service: classic or high_performance, which is the default"
            + " for a config written for version 4 of Snowflake's connector. A change to"
            + " high_performance carries each partition's position over; a change back is refused.");
    key(
        SnowflakeSettings.CLIENT_LAG,
        LONG,
        null,
        ifSet(Range.between(1, SnowflakeSettings.MAX_LAG_SECONDS)),
        MEDIUM,
        "The seconds that a row may wait before it is sent. By default buffer.flush.time, or"
            + " else 5. On the classic service, a longer lag makes fewer and larger files, which"
            + " cost less. The high-performance service is always sent rows within a second.");
    key(
        SnowflakeSettings.FLUSH_TIME,
        LONG,
        null,
        ifSet(Range.atLeast(1)),
        LOW,
        "The older name of snowflake.streaming.max.client.lag. Values over 600 are read as"
            + " 600.");
    key(
        SnowflakeSettings.MEMORY_LIMIT,
        LONG,
        -1L,
        LOW,
        "The heap size against which the classic SDK judges that memory is short and slows"
            + " down. By default, the worker's.");
    key(
        SnowflakeSettings.SDK_MAP,
        PASSWORD,
        "",
        LOW,
        "Parameters for the classic SDK, as name:value,name:value. They have no effect on the"
            + " high-performance service.");
    key(
        SnowflakeSettings.PREFIX_CHANNELS,
        BOOLEAN,
        false,
        LOW,
        "Starts classic channels' names with the connector's, so that two connectors can"
            + " write one topic to one table.");
    key(
        SnowflakeSettings.FROM_PREFIXED,
        BOOLEAN,
        true,
        LOW,
        "Whether a classic channel with no token takes that of the channel whose name starts"
            + " with the connector's, as in version 2.1.0 of Snowflake's connector.");
    key(
        SnowflakeSettings.MIGRATION,
        STRING,
        null,
        ifSet(oneOf("skip", "best_effort", "strict")),
        LOW,
        "Whether a high-performance channel with no token takes it from the classic channel"
            + " of Snowflake's own connector: skip, best_effort, or strict, which fails if there is"
            + " no such channel. The default is best_effort, or skip for a config written for"
            + " version 4. Firn's own classic tokens are taken regardless, if one of its tasks has"
            + " started in the last 30 days.");
    key(
        SnowflakeSettings.MIGRATION_PREFIXED,
        BOOLEAN,
        false,
        LOW,
        "Whether the names of those classic channels start with the connector's.");
    key(
        SnowflakeSettings.TAKEOVER,
        LIST,
        "",
        LOW,
        "Decides about an earlier channel's token that may or may not be this topic's, when"
            + " an error asks. Entries are TOPIC:adopt or TOPIC:ignore; adopt or ignore alone"
            + " applies to the other topics.");
  }

  private void key(
      String name, ConfigDef.Type type, Object unset, Importance importance, String doc) {
    key(name, type, unset, null, importance, doc);
  }

  private void key(
      String name,
      ConfigDef.Type type,
      @Nullable Object unset,
      @Nullable Validator validator,
      Importance importance,
      String doc) {
    definition.define(
        name, type, unset, validator, importance, doc, group, ++order, ConfigDef.Width.LONG, name);
  }

  private static Validator oneOf(String... values) {
    return ConfigDef.CaseInsensitiveValidString.in(values);
  }

  private static Validator ifSet(Validator validator) {
    return ConfigDef.LambdaValidator.with(
        (name, value) -> {
          if (value != null) {
            validator.ensureValid(name, value);
          }
        },
        validator::toString);
  }
}
