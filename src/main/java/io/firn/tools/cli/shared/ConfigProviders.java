package io.firn.tools.cli.shared;

import io.firn.common.Failure;
import java.io.IOException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.config.ConfigTransformer;
import org.apache.kafka.common.config.provider.ConfigProvider;
import org.apache.kafka.common.config.provider.DirectoryConfigProvider;
import org.apache.kafka.common.config.provider.EnvVarConfigProvider;
import org.apache.kafka.common.config.provider.FileConfigProvider;

/** Kafka's own config providers, under the names that workers usually give them. */
public final class ConfigProviders {
  private static final Map<String, Supplier<ConfigProvider>> KNOWN =
      Map.of(
          "file", FileConfigProvider::new,
          "env", EnvVarConfigProvider::new,
          "dir", DirectoryConfigProvider::new,
          "directory", DirectoryConfigProvider::new);

  private ConfigProviders() {}

  /** The value with each {@code ${provider:path:key}} replaced. */
  public static String resolve(String setting, String value) {
    return ConfigTransformer.DEFAULT_PATTERN
        .matcher(value)
        .replaceAll(reference -> Matcher.quoteReplacement(lookUp(setting, value, reference)));
  }

  private static String lookUp(String setting, String value, MatchResult reference) {
    String name = reference.group(1);
    Supplier<ConfigProvider> known = KNOWN.get(name);
    if (known == null) {
      // Part of a longer value, such as a rule that looks for ${jndi:ldap}. A worker would leave it
      // unchanged too.
      if (!reference.group().equals(value.strip())) {
        return reference.group();
      }
      throw Failure.fatal(
          "%s uses the config provider '%s'. This command has file, env and dir: give it a copy of the config that uses one of those."
              .formatted(setting, name));
    }
    String path = Objects.requireNonNullElse(reference.group(3), "");
    String key = reference.group(4);
    if (path.isEmpty() != name.equals("env")) {
      throw Failure.fatal(setting + ": write ${file:PATH:KEY}, ${dir:PATH:FILE} or ${env:NAME}.");
    }
    try (ConfigProvider provider = known.get()) {
      provider.configure(Map.of());
      String found = provider.get(path, Set.of(key)).data().get(key);
      if (found == null) {
        throw Failure.fatal(
            path.isEmpty()
                ? "%s needs the environment variable %s, which is not set.".formatted(setting, key)
                : "%s needs '%s' from %s, which has no such entry. A byte-order mark would hide its first line."
                    .formatted(setting, key, path));
      }
      return found;
    } catch (ConfigException | IllegalArgumentException | IOException e) {
      throw Failure.fatal(
          "%s needs '%s' from %s, which is missing or unreadable here. Create it as UTF-8 text, or run this where the worker runs."
              .formatted(setting, key, path));
    }
  }
}
