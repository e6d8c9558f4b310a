package io.firn.alert;

import io.firn.alert.rule.Match;
import io.firn.alert.rule.Rule;
import io.firn.alert.rule.RuleParser;
import io.firn.common.SettingsReader;
import io.firn.common.Version;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.components.Versioned;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.apache.kafka.connect.header.Headers;
import org.apache.kafka.connect.transforms.Transformation;

/**
 * Picks the records that meet a rule's {@code when}, for Firn's sink task to act on. An SMT hears
 * of no commit or rebalance, so it keeps no state and writes nothing itself.
 */
public final class RaiseAlerts<R extends ConnectRecord<R>> implements Transformation<R>, Versioned {
  private List<Rule> rules = List.of();

  @Override
  public ConfigDef config() {
    return new ConfigDef()
        .define(
            "rules",
            ConfigDef.Type.LIST,
            ConfigDef.NO_DEFAULT_VALUE,
            ConfigDef.Importance.HIGH,
            "The names of the rules. Each has its own settings under `rules.NAME.`, of which `when` is required.");
  }

  @Override
  public void configure(Map<String, ?> configs) {
    Map<String, String> settings = new HashMap<>();
    configs.forEach((key, value) -> settings.put(key, value == null ? "" : value.toString()));
    rules = SettingsReader.read(settings, RuleParser::parse);
  }

  @Override
  public R apply(R record) {
    Headers headers = null;
    for (int i = 0; i < rules.size(); i++) {
      Match match = rules.get(i).match(record);
      if (match != null) {
        headers = headers == null ? record.headers().duplicate() : headers;
        headers.add(Match.HEADER, match, null);
      }
    }
    if (headers == null) {
      return record;
    }
    return record.newRecord(
        record.topic(),
        record.kafkaPartition(),
        record.keySchema(),
        record.key(),
        record.valueSchema(),
        record.value(),
        record.timestamp(),
        headers);
  }

  @Override
  public String version() {
    return Version.CURRENT;
  }

  @Override
  public void close() {}
}
