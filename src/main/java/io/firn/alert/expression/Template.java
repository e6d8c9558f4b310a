package io.firn.alert.expression;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.connector.ConnectRecord;

/**
 * Text with {@code {{ expressions }}} in it. It is filled in two steps, because the task that reads
 * a record does not know its window, and the detector that knows the window has no Connect record.
 *
 * @param texts what stands around the expressions: one more than there are of them
 */
public record Template(List<String> texts, List<Expression> expressions) {
  public static final int MAX_LENGTH = 4000;

  private static final Pattern HOLE = Pattern.compile("\\{\\{(.*?)}}", Pattern.DOTALL);

  public static Template parse(String source, Definitions names) {
    List<String> texts = new ArrayList<>();
    List<Expression> expressions = new ArrayList<>();
    int end = 0;
    for (Matcher hole = HOLE.matcher(source); hole.find(); end = hole.end()) {
      texts.add(source.substring(end, hole.start()));
      expressions.add(new Expression(hole.group(1), names));
    }
    if (source.indexOf("{{", end) >= 0) {
      throw new IllegalArgumentException("A {{ has no }} to close it.");
    }
    texts.add(source.substring(end));
    return new Template(texts, expressions);
  }

  /**
   * For each expression, its text or, if it needs the window, the list of the fields that it reads.
   * One that fails becomes a question mark, so that the alert still goes out.
   */
  public List<Object> capture(ConnectRecord<?> record, Consumer<RuleError> errors) {
    List<Object> parts = new ArrayList<>(expressions.size());
    int roomForText = MAX_LENGTH + 1;
    long roomForFields = MAX_LENGTH;
    for (Expression expression : expressions) {
      try {
        if (expression.usesWindow()) {
          List<Object> fields = expression.capture(record, roomForFields);
          roomForFields -= Values.size(fields);
          parts.add(fields);
        } else {
          String text = Values.text(expression.evaluate(record));
          String kept = text.substring(0, Math.min(text.length(), roomForText));
          roomForText -= kept.length();
          parts.add(kept);
        }
      } catch (RuleError e) {
        errors.accept(e);
        parts.add("?");
      }
    }
    return parts;
  }

  /**
   * The finished text.
   *
   * @param parts from {@link #capture}, or none if the record is no longer at hand
   */
  public String render(List<?> parts, Map<String, Object> window, Consumer<RuleError> errors) {
    StringBuilder text = new StringBuilder(texts.get(0));
    for (int i = 0; i < expressions.size(); i++) {
      Expression expression = expressions.get(i);
      Object missing = expression.usesRecord() ? "?" : List.of();
      Object part = parts.isEmpty() ? missing : parts.get(i);
      try {
        text.append(
            part instanceof List<?> fields
                ? Values.text(expression.evaluate(fields, window))
                : part);
      } catch (RuleError e) {
        errors.accept(e);
        text.append('?');
      }
      text.append(texts.get(i + 1));
    }
    return Values.cut(text.toString(), MAX_LENGTH);
  }
}
