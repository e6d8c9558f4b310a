package io.firn.alert;

import io.firn.alert.Timeline.Totals;
import java.math.BigDecimal;
import java.util.Map;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.jspecify.annotations.Nullable;

/**
 * What a rule takes from a matching record. However large the record, this is small.
 *
 * @param group empty for a record with no key
 * @param value the measure as text, if the rule counts distinct values
 */
record Sample(String group, Totals measure, String value) {
  private static final int MAX_TEXT = 64;

  /** Null if a field that the rule needs is missing. Throws RuleError. */
  static @Nullable Sample of(Rule rule, ConnectRecord<?> record, boolean sums, boolean distinct) {
    Expression groupBy = rule.groupBy();
    Object group = groupBy == null ? record.key() : groupBy.evaluate(record, Map.of());
    Expression measure = rule.measure();
    Object measured = measure == null ? "" : measure.evaluate(record, Map.of());
    if (measured == null || (group == null && groupBy != null)) {
      return null;
    }
    if (group == null && rule.window() > 0 && !rule.partitionScope()) {
      throw new RuleError(
          "the record has no key, and was not counted. Kafka spreads such records over all partitions, and a window sees only one, so it would under-count. Give the records a key, or set the rule's scope=partition to accept a count per partition");
    }
    return new Sample(
        group == null ? "" : shorten(Values.text(group)),
        sums ? Totals.of(number(measured)) : Totals.ONE,
        distinct ? shorten(plain(measured)) : "");
  }

  /** One text for 5, 5.0 and 5.00. */
  private static String plain(Object value) {
    return value instanceof BigDecimal decimal && Math.abs(decimal.scale()) < MAX_TEXT
        ? decimal.stripTrailingZeros().toPlainString()
        : Values.text(value);
  }

  private static String shorten(String text) {
    return text.length() <= MAX_TEXT ? "=" + text : "#" + Ids.hash(text);
  }

  /** By way of a double's shortest digits, which keeps 0.1 exact and bounds the cost of a sum. */
  private static BigDecimal number(Object measured) {
    Object value = Values.forRules(measured);
    if (value instanceof Long whole) {
      return BigDecimal.valueOf(whole);
    }
    if (value instanceof Double real && Double.isFinite(real)) {
      return BigDecimal.valueOf(real);
    }
    throw new RuleError(
        "measure must give a number (for text, write double(x)), but gave " + Values.text(value));
  }
}
