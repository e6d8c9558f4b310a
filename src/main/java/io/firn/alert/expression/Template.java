package io.firn.alert.expression;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.connector.ConnectRecord;

/**
 * Text with {@code {{ expressions }}} in it.
 *
 * @param texts what stands around the expressions: one more than there are of them
 */
public record Template(List<String> texts, List<Expression> expressions) {
  public static final int MAX_LENGTH = 4000;

  private static final Pattern HOLE = Pattern.compile("\\{\\{(.*?)}}", Pattern.DOTALL);

  public static Template parse(String source) {
    List<String> texts = new ArrayList<>();
    List<Expression> expressions = new ArrayList<>();
    int end = 0;
    for (Matcher hole = HOLE.matcher(source); hole.find(); end = hole.end()) {
      texts.add(source.substring(end, hole.start()));
      expressions.add(new Expression(hole.group(1)));
    }
    if (source.indexOf("{{", end) >= 0) {
      throw new IllegalArgumentException("A {{ has no }} to close it.");
    }
    texts.add(source.substring(end));
    return new Template(texts, expressions);
  }

  /** An expression that fails shows as a question mark, so that the alert still goes out. */
  public String render(
      ConnectRecord<?> record, Map<String, Object> window, Consumer<RuleError> errors) {
    StringBuilder text = new StringBuilder(texts.get(0));
    for (int i = 0; i < expressions.size(); i++) {
      try {
        text.append(Values.text(expressions.get(i).evaluate(record, window)));
      } catch (RuleError e) {
        errors.accept(e);
        text.append('?');
      }
      text.append(texts.get(i + 1));
    }
    return Values.cut(text.toString(), MAX_LENGTH);
  }
}
