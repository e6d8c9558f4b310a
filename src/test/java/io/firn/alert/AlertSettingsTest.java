package io.firn.alert;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.row.TableName;
import java.util.Map;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AlertSettingsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '¦',
      quoteCharacter = '`',
      textBlock =
          """
          r.when=value.a = 1 ¦ r.when ¦ character 9
          r.when=value.a > 1 AND value.b > 2 ¦ r.when ¦ &&
          r.when=value.a == ‘x’ ¦ r.when ¦ LEFT SINGLE QUOTATION MARK
          r.when=value.a\u00a0> 1 ¦ r.when ¦ NO-BREAK SPACE
          r.when=amount > 1 ¦ r.when ¦ 'amount'
          r.when=offset + 1 ¦ r.when ¦ true or false
          r.when=value.matches('(') ¦ r.when ¦ missing closing
          r.when=value.matches('(?<!x)y') ¦ r.when ¦ regexp
          r.when=value.matches('\\broot') ¦ r.when ¦ r'...'
          r.when=timestamp > timestamp('2026-01-01') ¦ r.when ¦ T00:00:00Z
          r.when=timestamp - timestamp(value.at) > duration('1d') ¦ r.when ¦ 36h
          r.when=window.count > 1 ¦ r.when ¦ having
          r.when=value.exists(key, key > 1) ¦ r.when ¦ another name
          r.when=topic.name == 'a' ¦ r.when ¦ no fields
          s.severity=info ¦ s.when ¦ needs a condition
          r.severty=info ¦ r.severty ¦ Did you mean transforms.alerts.rules.r.severity?
          r.severity=high ¦ r.severity ¦ info, warning, error, critical
          r.message={{ value.a ¦ r.message ¦ }}
          r.message={{ window.count }} ¦ r.message ¦ needs a window
          r.window=60 § r.having=true ¦ r.window ¦ 60s
          r.window=1m ¦ r.having ¦ window.count
          r.having=true ¦ r.having ¦ needs a window
          r.window=1m § r.having=window.sum > 1 ¦ r.having ¦ needs a measure
          r.window=1m § r.having=window.avg > 1 ¦ r.having ¦ mean
          r.quiet=1m § r.group.by=value.ip ¦ r.group.by ¦ scope=partition
          r.lateness=1m ¦ r.lateness ¦ no effect
          r.context.sql=DELETE FROM t ¦ r.context.sql ¦ one SELECT
          r.context.sql=SELECT 1; DROP TABLE t ¦ r.context.sql ¦ one SELECT
          r.context.sql=SELECT 1 WHERE a = '{{ key }}' ¦ r.context.sql ¦ inside quotes
          r.context.sql=SELECT ? ¦ r.context.sql ¦ {{
          r.notify=nobody ¦ r.notify ¦ firn.alerts.destinations
          transforms.alerts.rules.s.when=true ¦ s.when ¦ not listed
          transforms=alerts,mask ¦ transforms ¦ Move 'mask'
          transforms=mask ¦ transforms ¦ List 'alerts'
          transforms=k,alerts § transforms.k.type=ValueToKey § r.window=1m § r.having=true ¦ r.scope ¦ did not partition by
          transforms=k,alerts § transforms.k.type=ExtractField$Key § r.window=1m § r.having=true ¦ r.scope ¦ did not partition by
          firn.alerts.table=db.s.t ¦ firn.alerts.table ¦ SCHEMA.TABLE
          @d.url=https://h/SECRET ¦ d.type ¦ pagerduty, slack or webhook
          @d.type=slack ¦ d.url ¦ URL
          @d.type=slack § @d.url=http://h/SECRET ¦ d.url ¦ https
          @d.type=slack § @d.url=https://h/SECRET x ¦ d.url ¦ not a URL
          @d.type=webhook § @d.url=https://u:SECRET@h/ ¦ d.url ¦ password
          @d.type=webhook § @d.url=https://h/SECRET ¦ d.severities ¦ Nothing would be sent
          @d.type=webhook § @d.url=https://h/ § @d.secrt=SECRET ¦ d.secrt ¦ d.secret?
          @d.type=pagerduty § @d.routing.key=SECRET ¦ d.routing.key ¦ 32
          """)
  void eachMistakeIsReportedAgainstItsOwnKey(String lines, String key, String advice) {
    var config = Rig.config("r.when=true\n" + lines.replace(" § ", "\n"));
    Map<String, String> problems = AlertSettings.problems(config);
    assertThat(problems.keySet()).singleElement().asString().endsWith(key);
    assertThat(problems.values().iterator().next()).contains(advice).doesNotContain("SECRET");
    assertThatThrownBy(() -> Alerting.start(new AlertSettings(config), "c", new Rig("r.when=true")))
        .isInstanceOf(ConfigException.class);
  }

  @Test
  void settingsAsPeopleTypeThemAreUnderstood() {
    var config =
        Rig.config(
            """
            r.when=  value.a > 1
            r.severity= CRITICAL
            r.quiet=5 m
            r.group.by=key
            r.context.sql=/* who's; this? */ with u as (select 'it''s ?' a) select {{key}} from u;
            transforms.alerts.rules= r ,
            transforms.alerts.type= RaiseAlerts
            transforms.alerts.predicate=logins
            firn.alerts.table= security."My Alerts"
            """);
    assertThat(AlertSettings.problems(config)).isEmpty();
    assertThat(new AlertSettings(config).table()).isEqualTo(new TableName("SECURITY", "My Alerts"));
    assertThat(new AlertSettings(Rig.config(Map.of())).hasRules()).isFalse();
  }
}
