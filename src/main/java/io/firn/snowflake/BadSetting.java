package io.firn.snowflake;

import org.apache.kafka.common.config.ConfigException;

/** A fault in one setting. Unlike its parent it never quotes the value, which may be a secret. */
public final class BadSetting extends ConfigException {
  private static final long serialVersionUID = 1L;

  final String key;
  final String problem;

  public BadSetting(String key, String problem) {
    super(key + ": " + problem);
    this.key = key;
    this.problem = problem;
  }
}
