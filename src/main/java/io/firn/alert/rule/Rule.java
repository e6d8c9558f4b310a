package io.firn.alert.rule;

import io.firn.alert.expression.Expression;
import io.firn.alert.expression.FieldPath;
import io.firn.alert.expression.RuleError;
import io.firn.alert.expression.Values;
import io.firn.alert.journal.RuleMatch;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * A compiled rule: which records it matches, and their time, group and measure.
 *
 * @param groupBy null to group by the record's key
 * @param perPartition whether each source partition has groups of its own
 */
public record Rule(
    Expression when,
    @Nullable Expression time,
    @Nullable Expression groupBy,
    boolean perPartition,
    @Nullable Expression measure,
    RuleVersion version) {
  private static final Instant FIRST = Instant.parse("0001-01-01T00:00:00Z");
  private static final Instant LAST = Instant.parse("9999-12-31T23:59:59.999Z");

  /** As milliseconds this is in 1973, and as seconds in the year 5138. */
  private static final long SECONDS_BELOW = 100_000_000_000L;

  private static final int MAX_GROUP_TEXT = 1000;
  private static final int MAX_HAVING_FIELDS = 16_000;

  public String name() {
    return version.name();
  }

  /** Null if a field that the rule needs is missing. Throws RuleError if one is unusable. */
  @Nullable RuleMatch capture(SinkRecord record, Consumer<RuleError> errors) {
    Instant eventTime = null;
    try {
      eventTime = timeOf(record);
    } catch (RuleError e) {
      // A rule that needs no time still raises its alert.
      errors.accept(e);
    }
    Object group = groupValue(record);
    Object measured = measure == null ? null : measure.evaluate(record);
    if (version.stateful() && eventTime == null && time == null && record.timestamp() == null) {
      throw new RuleError("the record has no timestamp, and was not counted. Set the rule's time");
    }
    if ((version.stateful() && eventTime == null)
        || (groupBy != null && group == null)
        || (measure != null && measured == null)) {
      return null;
    }
    String groupText = group == null ? null : Values.text(group);
    Expression having = version.having();
    return new RuleMatch(
        eventTime,
        perPartition
            ? record.originalTopic() + " " + record.originalKafkaPartition() + " " + key(groupText)
            : key(groupText),
        groupText == null || groupText.length() <= MAX_GROUP_TEXT
            ? groupText
            : Values.cut(groupText, MAX_GROUP_TEXT),
        measured == null ? null : measureOf(measured),
        having == null ? List.of() : having.capture(record, MAX_HAVING_FIELDS),
        version.message().capture(record, errors),
        captureContext(record),
        null);
  }

  /** A rule with neither window nor quiet has no groups. */
  private @Nullable Object groupValue(SinkRecord record) {
    if (!version.stateful()) {
      return null;
    }
    return groupBy == null ? record.key() : groupBy.evaluate(record);
  }

  /** The record's group, leaving the partition aside. */
  public String groupKey(SinkRecord record) {
    Object group = groupValue(record);
    return key(group == null ? null : Values.text(group));
  }

  private static String key(@Nullable String groupText) {
    return groupText == null ? "" : Measure.shorten(groupText);
  }

  private Object measureOf(Object measured) {
    Object kept = Measure.of(measured);
    if (kept instanceof String && version.usesStatistics()) {
      throw new RuleError(
          "measure must give a number (for text, write double(x)), but gave "
              + Values.text(measured));
    }
    return kept;
  }

  private @Nullable Object captureContext(SinkRecord record) {
    ContextQuery context = version.context();
    try {
      return context == null ? null : context.capture(record);
    } catch (RuleError e) {
      return e.getMessage();
    }
  }

  /** The record's event time, or null if it has none. Throws RuleError. */
  private @Nullable Instant timeOf(SinkRecord record) {
    Instant instant;
    if (time == null) {
      instant = record.timestamp() == null ? null : Instant.ofEpochMilli(record.timestamp());
    } else {
      Object value = time.evaluate(record);
      instant = value == null ? null : instant(Values.forRules(value));
    }
    if (instant != null && (instant.isBefore(FIRST) || instant.isAfter(LAST))) {
      throw new RuleError("the time " + instant + " is outside the years 1 to 9999");
    }
    return instant;
  }

  private static Instant instant(Object value) {
    if (value instanceof Instant instant) {
      return instant;
    }
    if (value instanceof Long millis && millis >= SECONDS_BELOW) {
      return Instant.ofEpochMilli(millis);
    }
    try {
      return OffsetDateTime.parse(value.toString()).toInstant();
    } catch (DateTimeParseException e) {
      throw new RuleError(
          "time must give a timestamp, ISO 8601 text with a zone, or epoch milliseconds (for seconds, write timestamp(int(x))), but gave "
              + Values.text(value));
    }
  }

  /** Every part of the record that it names. */
  public List<FieldPath> fields() {
    return Stream.concat(Stream.of(when, time, groupBy, measure), version.expressions().stream())
        .filter(Objects::nonNull)
        .flatMap(expression -> expression.paths().stream())
        .filter(path -> !path.isWindow())
        .distinct()
        .toList();
  }
}
