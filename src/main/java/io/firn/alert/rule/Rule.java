package io.firn.alert.rule;

import io.firn.alert.expression.Expression;
import io.firn.alert.expression.FieldPath;
import io.firn.alert.expression.RuleError;
import io.firn.alert.expression.Template;
import io.firn.alert.expression.Values;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.jspecify.annotations.Nullable;

/**
 * A compiled rule. Lengths of time are in milliseconds, and zero means none.
 *
 * @param destinations the names it notifies, or null to leave the choice to its severity
 */
public record Rule(
    String name,
    Expression when,
    String severity,
    Template message,
    @Nullable Expression time,
    @Nullable Expression groupBy,
    boolean partitionScope,
    long window,
    @Nullable Expression measure,
    @Nullable Expression having,
    long quiet,
    long lateness,
    @Nullable ContextQuery context,
    @Nullable List<String> destinations) {
  public static final List<String> SEVERITIES = List.of("info", "warning", "error", "critical");

  private static final Instant FIRST = Instant.parse("0001-01-01T00:00:00Z");
  private static final Instant LAST = Instant.parse("9999-12-31T23:59:59.999Z");

  /** As milliseconds this is in 1973, and as seconds in the year 5138. */
  private static final long SECONDS_BELOW = 100_000_000_000L;

  public boolean stateful() {
    return window > 0 || quiet > 0;
  }

  /** The record's event time, or null if it has none. Throws RuleError. */
  public @Nullable Instant timeOf(ConnectRecord<?> record) {
    Instant instant;
    if (time == null) {
      instant = record.timestamp() == null ? null : Instant.ofEpochMilli(record.timestamp());
    } else {
      Object value = time.evaluate(record, Map.of());
      instant = value == null ? null : instant(Values.forRules(value));
    }
    if (instant != null && (instant.isBefore(FIRST) || instant.isAfter(LAST))) {
      throw new RuleError("the time " + instant + " is outside the years 1 to 9999");
    }
    return instant;
  }

  public boolean hasTimeOf(Rule other) {
    if (time == null) {
      return other.time == null;
    }
    return other.time != null && time.source().equals(other.time.source());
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

  /** Every field and window figure that it names. */
  public List<FieldPath> paths() {
    List<Expression> all = new ArrayList<>();
    Stream.of(when, time, groupBy, measure, having).filter(Objects::nonNull).forEach(all::add);
    all.addAll(message.expressions());
    if (context != null) {
      all.addAll(context.parameters());
    }
    return all.stream().flatMap(expression -> expression.paths().stream()).distinct().toList();
  }

  /** Those of count, sum, min, max, mean, stddev and distinct that it uses. */
  public List<String> figures() {
    return paths().stream()
        .filter(path -> path.root().equals(FieldPath.WINDOW))
        .map(path -> path.steps().get(0).toString())
        .toList();
  }
}
