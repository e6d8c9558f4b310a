package io.firn.common;

import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.ConfigDef.Range;
import org.apache.kafka.common.config.ConfigDef.Validator;
import org.jspecify.annotations.Nullable;

/**
 * The definitions of one package's settings, and one section of docs/settings.md. One statement
 * defines a setting and gives the constant for its key:
 *
 * <pre>{@code
 * static final String JMX = KEYS.key("jmx", BOOLEAN, true, LOW).doc("Whether to publish metrics.");
 * }</pre>
 */
public final class SettingGroup {
  private final String title;
  private final ConfigDef definition = new ConfigDef();

  public SettingGroup(String title) {
    this.title = title;
  }

  public String title() {
    return title;
  }

  public ConfigDef definition() {
    return definition;
  }

  /** Starts a definition, which {@link Key#doc} completes. */
  public Key key(
      String name, ConfigDef.Type type, @Nullable Object defaultValue, Importance importance) {
    return new Key(name, type, defaultValue, importance);
  }

  /** A setting that is being defined. */
  public final class Key {
    private final String name;
    private final ConfigDef.Type type;
    private final @Nullable Object defaultValue;
    private final Importance importance;
    private @Nullable Validator validator;

    private Key(
        String name, ConfigDef.Type type, @Nullable Object defaultValue, Importance importance) {
      this.name = name;
      this.type = type;
      this.defaultValue = defaultValue;
      this.importance = importance;
    }

    /** The choices may be written in any letter case. */
    public Key oneOf(String... choices) {
      return check(CaseInsensitiveValidString.in(choices));
    }

    public Key atLeast(long min) {
      return check(Range.atLeast(min));
    }

    /** Kafka's validators refuse null, so this one is not run on a setting that is left unset. */
    public Key check(Validator check) {
      validator =
          ConfigDef.LambdaValidator.with(
              (key, value) -> {
                if (value != null) {
                  check.ensureValid(key, value);
                }
              },
              check::toString);
      return this;
    }

    /** Adds the setting to the group, and returns its key. */
    public String doc(String text) {
      int order = definition.names().size() + 1;
      definition.define(
          name,
          type,
          defaultValue,
          validator,
          importance,
          text,
          title,
          order,
          ConfigDef.Width.LONG,
          name);
      return name;
    }
  }
}
