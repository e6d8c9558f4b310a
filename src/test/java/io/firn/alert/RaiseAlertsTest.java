package io.firn.alert;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.RaisedAlert;
import io.firn.alert.journal.ValueFormat;
import io.firn.alert.rule.Match;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.header.Header;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;

class RaiseAlertsTest {
  private final RaiseAlerts<SinkRecord> transform = new RaiseAlerts<>();

  @Test
  void aProducersHeaderOfTheSameNameIsNoMatchAndStays() {
    transform.configure(Map.of("rules", "r", "rules.r.when", "value > 7"));
    SinkRecord forged = RuleRun.record(0, null, 1, null);
    forged.headers().addString(Match.HEADER, "r");
    assertThat(transform.apply(forged)).isSameAs(forged);
    assertThat(Match.takeFrom(forged)).isEmpty();
    assertThat(forged.headers()).extracting(Header::value).containsExactly("r");
  }

  @Test
  void matchesAndErrorsTravelOnACopyAndComeOffAgain() {
    transform.configure(Map.of("rules", "r", "rules.r.when", "value > 7"));
    for (Object value : List.of(9, "no number")) {
      SinkRecord original = RuleRun.record(0, null, value, null);
      SinkRecord picked = transform.apply(original);
      assertThat(original.headers()).isEmpty();
      assertThat(Match.takeFrom(picked))
          .singleElement()
          .matches(match -> (match.error() == null) == value.equals(9));
      assertThat(picked.headers()).isEmpty();
    }
  }

  @Test
  void aLaterTransformsRulesDoNotSeeAnEarlierOnesHeader() {
    transform.configure(Map.of("rules", "r", "rules.r.when", "true"));
    RaiseAlerts<SinkRecord> later = new RaiseAlerts<>();
    later.configure(Map.of("rules", "s", "rules.s.when", "size(headers) > 0"));
    assertThat(Match.takeFrom(later.apply(transform.apply(RuleRun.record(0, null, 1, null)))))
        .extracting(match -> match.rule().name())
        .containsExactly("r");
  }

  @Test
  void aContextQueryGetsExactNumbersAndTheWindowsFigures() {
    transform.configure(
        Map.of(
            "rules", "r",
            "rules.r.when", "true",
            "rules.r.window", "1m",
            "rules.r.having", "true",
            "rules.r.context.sql", "SELECT {{ value }}, {{ key }}, {{ window.count + value }}"));
    assertThat(query(null).parameters())
        .containsExactly(new BigDecimal("0.1"), null, new BigDecimal("2.1"));
    assertThat(query("x".repeat(4001)).error()).contains("`key` is longer than 4000");
  }

  private RaisedAlert.Query query(String key) {
    SinkRecord record = transform.apply(RuleRun.record(0, key, 0.1, 0L));
    Match match = Match.takeFrom(record).get(0);
    Encoder out = new Encoder();
    ValueFormat.write(out, match.capture(record, Assertions::fail).get(0).context());
    Object captured = ValueFormat.read(new Decoder(out.toBytes()));
    return match.rule().version().context().bind(captured, Map.of("count", 2L));
  }
}
