package io.firn.common;

import java.util.List;

/**
 * One transform of a connector's chain.
 *
 * @param type the class as the user wrote it, or empty if none is given
 * @param settings the settings under {@code transforms.ALIAS.}
 */
public record TransformSettings(String alias, String type, SettingsReader settings) {
  public static final String CHAIN = "transforms";

  /** The transforms in the order in which the worker runs them. */
  public static List<TransformSettings> chain(SettingsReader connector) {
    return connector.list(CHAIN).stream().map(alias -> of(connector, alias)).toList();
  }

  /** The transform with this alias, whether or not the chain lists it. */
  public static TransformSettings of(SettingsReader connector, String alias) {
    SettingsReader settings = connector.within(CHAIN).within(alias);
    return new TransformSettings(alias, settings.textOrEmpty("type"), settings);
  }

  /** Connect accepts a plugin's simple name as well as its full one. */
  public boolean isRaiseAlerts() {
    return type.equals("io.firn.alert.RaiseAlerts") || type.equals("RaiseAlerts");
  }
}
