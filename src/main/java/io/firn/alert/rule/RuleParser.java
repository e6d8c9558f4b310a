package io.firn.alert.rule;

import static java.util.Objects.requireNonNullElse;

import dev.cel.common.types.CelKind;
import io.firn.alert.expression.Expression;
import io.firn.alert.expression.FieldPath;
import io.firn.alert.expression.Template;
import io.firn.common.SettingsReader;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Compiles the rules of one RaiseAlerts transform, and says what is wrong with them. */
public final class RuleParser {
  private static final long DEFAULT_LATENESS = Duration.ofMinutes(5).toMillis();
  private static final Duration DEFAULT_CONTEXT_TIMEOUT = Duration.ofSeconds(10);
  private static final int DEFAULT_CONTEXT_ROWS = 20;

  private final SettingsReader keys;

  private RuleParser(SettingsReader keys) {
    this.keys = keys;
  }

  /** The rules are fit for use only if no problem was filed. */
  public static List<Rule> parse(SettingsReader transform) {
    if (!transform.has("rules")) {
      transform.problem("rules", "List the names of the rules, such as outlier,brute.");
    }
    List<Rule> rules = new ArrayList<>();
    for (String name : transform.names("rules")) {
      Rule rule = new RuleParser(transform.within("rules").within(name)).rule(name);
      if (rule != null) {
        rules.add(rule);
      }
    }
    transform.refuseUnread("rules");
    return rules;
  }

  private @Nullable Rule rule(String name) {
    Expression when = keys.parse("when", text -> condition(ofRecord(text)));
    long window = requireNonNullElse(keys.parse("window", RuleParser::positiveMillis), 0L);
    Template message = keys.parse("message", Template::parse);
    if (message != null) {
      checkFigures("message", message.expressions());
    }
    Expression having = keys.parse("having", text -> condition(new Expression(text)));
    if (having != null) {
      checkFigures("having", List.of(having));
    }
    String severity = keys.parse("severity", text -> SettingsReader.oneOf(text, Rule.SEVERITIES));
    Expression time = keys.parse("time", RuleParser::time);
    Expression groupBy = keys.parse("group.by", RuleParser::ofRecord);
    Expression measure = keys.parse("measure", RuleParser::ofRecord);
    String scope =
        keys.parse("scope", text -> SettingsReader.oneOf(text, List.of("key", "partition")));
    long quiet = requireNonNullElse(keys.parse("quiet", SettingsReader::millis), window);
    long lateness =
        requireNonNullElse(keys.parse("lateness", SettingsReader::millis), DEFAULT_LATENESS);
    ContextQuery context = context();
    List<String> notify = keys.has("notify") ? keys.list("notify") : null;
    if (groupBy != null && groupBy.source().equals("key")) {
      groupBy = null;
    }
    checkTogether(quiet > 0, groupBy != null && !"partition".equals(scope));
    if (when == null) {
      keys.problem("when", "Every rule needs a condition, such as value.amount >= 8, or true.");
      return null;
    }
    return new Rule(
        name,
        when,
        requireNonNullElse(severity, "warning"),
        requireNonNullElse(message, new Template(List.of(name), List.of())),
        time,
        groupBy,
        "partition".equals(scope),
        window,
        measure,
        having,
        quiet,
        lateness,
        context,
        List.of("none").equals(notify) ? List.of() : notify);
  }

  private void checkTogether(boolean quiet, boolean spansPartitions) {
    if (keys.has("window") && !keys.has("having")) {
      keys.problem("having", "A rule with a window needs this, such as window.count >= 5.");
    }
    if (!keys.has("window")) {
      refuse(List.of("having", "measure"), "This needs a window, such as window=60s.");
      if (!quiet) {
        refuse(
            List.of("group.by", "scope", "lateness"),
            "This has no effect on a rule with neither window nor quiet.");
      }
    }
    if (spansPartitions) {
      keys.problem(
          "group.by",
          "Groups are kept per partition, and Kafka keeps only records with the same key together. A group spread over several partitions would be under-counted. Key the topic by this field, or set the rule's scope=partition to accept a count per partition.");
    }
  }

  private @Nullable ContextQuery context() {
    Long timeout = keys.parse("context.timeout", RuleParser::contextTimeout);
    Integer rows = keys.parse("context.max.rows", RuleParser::contextRows);
    ContextQuery query =
        keys.parse(
            "context.sql",
            sql ->
                ContextQuery.parse(
                    sql,
                    requireNonNullElse(rows, DEFAULT_CONTEXT_ROWS),
                    timeout == null ? DEFAULT_CONTEXT_TIMEOUT : Duration.ofMillis(timeout)));
    if (query != null) {
      checkFigures("context.sql", query.parameters());
    } else if (!keys.has("context.sql")) {
      refuse(List.of("context.timeout", "context.max.rows"), "This needs context.sql.");
    }
    return query;
  }

  private void checkFigures(String key, List<Expression> expressions) {
    for (FieldPath path : expressions.stream().flatMap(e -> e.paths().stream()).toList()) {
      if (path.root().equals(FieldPath.WINDOW)) {
        if (!keys.has("window")) {
          keys.problem(key, path + " needs a window, such as window=60s.");
        } else if (!path.steps().contains("count") && !keys.has("measure")) {
          keys.problem(key, path + " needs a measure, such as measure=value.amount.");
        }
      }
    }
  }

  private void refuse(List<String> unusable, String message) {
    unusable.stream().filter(keys::has).forEach(key -> keys.problem(key, message));
  }

  private static Expression ofRecord(String text) {
    Expression expression = new Expression(text);
    if (expression.paths().stream().anyMatch(path -> path.root().equals(FieldPath.WINDOW))) {
      throw new IllegalArgumentException(
          "This decides what enters the window, so it cannot use the window. Test that in having.");
    }
    return expression;
  }

  private static Expression condition(Expression expression) {
    return expression.giving("true or false", CelKind.BOOL);
  }

  private static Expression time(String text) {
    return ofRecord(text).giving("a timestamp", CelKind.TIMESTAMP, CelKind.INT, CelKind.STRING);
  }

  private static long positiveMillis(String text) {
    long millis = SettingsReader.millis(text);
    if (millis == 0) {
      throw new IllegalArgumentException("It must be longer than zero.");
    }
    return millis;
  }

  private static long contextTimeout(String text) {
    long millis = positiveMillis(text);
    if (millis > Duration.ofMinutes(1).toMillis()) {
      throw new IllegalArgumentException("An alert waits for its context, so this is at most 1m.");
    }
    return millis;
  }

  private static int contextRows(String text) {
    if (!text.matches("[1-9]\\d{0,2}|1000")) {
      throw new IllegalArgumentException("It must be a whole number from 1 to 1000.");
    }
    return Integer.parseInt(text);
  }
}
