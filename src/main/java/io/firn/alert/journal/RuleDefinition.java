package io.firn.alert.journal;

import java.util.Map;
import java.util.TreeMap;

/**
 * One version of a rule, as the journal stores it beside its matches.
 *
 * @param stateId names its windows and quiet periods. Versions share them unless they differ in
 *     what they match, group, time or measure.
 * @param settings as the author wrote them, without those that only pick and place records
 */
public record RuleDefinition(String name, String stateId, Map<String, String> settings) {
  public void write(Encoder out) {
    out.text(name).text(stateId);
    out.list(settings.entrySet(), setting -> out.text(setting.getKey()).text(setting.getValue()));
  }

  public static RuleDefinition read(Decoder in) {
    String name = in.text();
    String stateId = in.text();
    Map<String, String> settings = new TreeMap<>();
    in.repeat(() -> settings.put(in.text(), in.text()));
    return new RuleDefinition(name, stateId, settings);
  }
}
