package io.firn.alert.rule;

import io.firn.alert.expression.Expression;
import io.firn.alert.expression.RuleError;
import io.firn.alert.expression.Template;
import io.firn.alert.expression.Values;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.jspecify.annotations.Nullable;

/** A rule's SELECT. What a record gives is bound to its parameters, and never spliced in. */
public record ContextQuery(String sql, List<Expression> parameters, int maxRows, Duration timeout) {
  private static final String HOLE = "\0";
  private static final Pattern QUOTED_OR_COMMENT =
      Pattern.compile(
          "'(?:[^'\\\\]++|\\\\.)*+'|\"[^\"]*+\"|\\$\\$.*?\\$\\$|(?:--|//)[^\\n]*+|/\\*.*?\\*/",
          Pattern.DOTALL);
  private static final Pattern ONE_SELECT =
      Pattern.compile("[\\s(]*+(?:select|with)\\b[^;]*+;?\\s*", Pattern.CASE_INSENSITIVE);

  public static ContextQuery parse(String source, int maxRows, Duration timeout) {
    Template template = Template.parse(source);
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

  /** Throws RuleError. */
  public List<@Nullable Object> bind(ConnectRecord<?> record, Map<String, Object> window) {
    List<@Nullable Object> values = new ArrayList<>();
    for (Expression parameter : parameters) {
      Object value = Values.forSql(parameter.evaluate(record, window));
      if (value instanceof String text && text.length() > Template.MAX_LENGTH) {
        throw new RuleError(
            "`" + parameter.source() + "` is longer than " + Template.MAX_LENGTH + " characters");
      }
      values.add(value);
    }
    return values;
  }
}
