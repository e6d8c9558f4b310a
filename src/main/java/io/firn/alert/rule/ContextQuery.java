package io.firn.alert.rule;

import io.firn.alert.expression.Definitions;
import io.firn.alert.expression.Expression;
import io.firn.alert.expression.RuleError;
import io.firn.alert.expression.Template;
import io.firn.alert.expression.Values;
import io.firn.alert.journal.RaisedAlert;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.jspecify.annotations.Nullable;

/** A rule's SELECT. What a record gives is bound to its parameters, and never spliced in. */
public record ContextQuery(String sql, List<Expression> parameters, int maxRows, Duration timeout) {
  private static final int MAX_CAPTURED = 16_000;
  private static final String HOLE = "\0";
  private static final Pattern QUOTED_OR_COMMENT =
      Pattern.compile(
          "'(?:[^'\\\\]++|\\\\.)*+'|\"[^\"]*+\"|\\$\\$.*?\\$\\$|(?:--|//)[^\\n]*+|/\\*.*?\\*/",
          Pattern.DOTALL);
  private static final Pattern ONE_SELECT =
      Pattern.compile("[\\s(]*+(?:select|with)\\b[^;]*+;?\\s*", Pattern.CASE_INSENSITIVE);

  static ContextQuery parse(String source, Definitions names, int maxRows, Duration timeout) {
    Template template = Template.parse(source, names);
    String code = QUOTED_OR_COMMENT.matcher(String.join(HOLE, template.texts())).replaceAll(" ");
    if (!ONE_SELECT.matcher(code).matches()) {
      throw new IllegalArgumentException("It must be one SELECT statement.");
    }
    if (code.contains("?")) {
      throw new IllegalArgumentException("Write a parameter as {{ value.field }}, not as ?.");
    }
    if (code.length() - code.replace(HOLE, "").length() != template.expressions().size()) {
      throw new IllegalArgumentException(
          "A {{ }} is a bound parameter, and cannot stand inside quotes or a comment. Write name = {{ value.name }}.");
    }
    return new ContextQuery(
        String.join("?", template.texts()), template.expressions(), maxRows, timeout);
  }

  /**
   * For each parameter, its value or, if it needs the window, the list of the fields that it reads.
   * Throws RuleError.
   */
  List<@Nullable Object> capture(ConnectRecord<?> record) {
    List<@Nullable Object> parts = new ArrayList<>();
    for (Expression parameter : parameters) {
      parts.add(
          parameter.usesWindow()
              ? parameter.capture(record, MAX_CAPTURED)
              : forSql(parameter, parameter.evaluate(record)));
    }
    if (Values.size(parts) > MAX_CAPTURED) {
      throw new RuleError("its parameters come to over " + MAX_CAPTURED + " characters");
    }
    return parts;
  }

  /**
   * The query with its parameters, or with the reason why it cannot run.
   *
   * @param captured the list that {@link #capture} gave, or the text of its error
   */
  public RaisedAlert.Query bind(@Nullable Object captured, Map<String, Object> window) {
    if (!(captured instanceof List<?> parts)) {
      return new RaisedAlert.Query(sql, List.of(), maxRows, timeout, String.valueOf(captured));
    }
    List<@Nullable Object> values = new ArrayList<>();
    try {
      for (int i = 0; i < parameters.size(); i++) {
        Expression parameter = parameters.get(i);
        values.add(
            parts.get(i) instanceof List<?> fields
                ? forSql(parameter, parameter.evaluate(fields, window))
                : parts.get(i));
      }
    } catch (RuleError e) {
      return bind(e.getMessage(), window);
    }
    return new RaisedAlert.Query(sql, values, maxRows, timeout, null);
  }

  private static @Nullable Object forSql(Expression parameter, @Nullable Object result) {
    Object value = Values.forSql(result);
    if (value instanceof String text && text.length() > Template.MAX_LENGTH) {
      throw new RuleError(
          parameter.quoted() + " is longer than " + Template.MAX_LENGTH + " characters");
    }
    return value;
  }
}
