package io.firn.alert.expression;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import dev.cel.common.ast.CelConstant;
import dev.cel.common.ast.CelExpr.ExprKind.Kind;
import dev.cel.common.ast.CelMutableExpr;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * The functions that look a value up in something which is prepared once, when the rule is
 * compiled: a list, some ranges or a pattern. Each method throws IllegalArgumentException if what
 * the author wrote is wrong.
 */
final class Lookups {
  private Lookups() {}

  /** A file has only text, so the number 22 is in a list that has the line 22. */
  static Function<Object, Object> inList(Predicate<String> list) {
    return value -> {
      if (value instanceof Collection || value instanceof Map) {
        throw new RuleError(
            "a list holds single values, and this is %s. Write x.exists(item, item in lists.NAME)"
                .formatted(Values.kind(value)));
      }
      return list.test(value instanceof String text ? text : Values.text(value));
    };
  }

  static Function<Object, Object> inRange(List<CelMutableExpr> arguments) {
    List<IpRanges.Range> ranges = new ArrayList<>();
    for (CelMutableExpr argument : arguments) {
      for (CelMutableExpr item :
          argument.getKind() == Kind.LIST ? argument.list().elements() : List.of(argument)) {
        IpRanges.Range range =
            Syntax.isText(item) ? IpRanges.Range.parse(item.constant().stringValue()) : null;
        if (range == null) {
          throw new IllegalArgumentException(
              "inRange takes ranges in quotes, as in value.ip.inRange('10.0.0.0/8', 'fd00::/8'). For a named list, write value.ip in lists.NAME.");
        }
        ranges.add(range);
      }
    }
    if (ranges.isEmpty()) {
      throw new IllegalArgumentException("Write it as value.ip.inRange('10.0.0.0/8').");
    }
    IpRanges set = new IpRanges(ranges);
    return value -> {
      IpAddress address = IpAddress.parse(text("inRange", value));
      return address != null && set.contains(address);
    };
  }

  static Function<Object, Object> isIp(List<CelMutableExpr> arguments) {
    if (!arguments.isEmpty()) {
      throw new IllegalArgumentException("Write it as value.ip.isIp().");
    }
    return value -> value instanceof String text && IpAddress.parse(text) != null;
  }

  /** The text of one group of the first match. It is missing if there is none. */
  static Function<Object, Object> capture(List<CelMutableExpr> arguments) {
    if (arguments.isEmpty() || arguments.size() > 2 || !Syntax.isText(arguments.get(0))) {
      throw new IllegalArgumentException(
          "capture takes a pattern in quotes, as in value.text.capture(r'from (\\S+)'), and may take a group's number or name after it.");
    }
    Pattern pattern = compile(arguments.get(0).constant().stringValue());
    int group = group(pattern, arguments.subList(1, arguments.size()));
    return value -> {
      Matcher matcher = pattern.matcher(text("capture", value));
      String found = matcher.find() ? matcher.group(group) : null;
      return found == null ? Language.MISSING : found;
    };
  }

  /** Passes on a pattern that a record gave, unless compiling it could fill the heap. */
  static Object boundedPattern(Object value) {
    if (value instanceof String regex && PatternSize.isHuge(regex)) {
      throw new RuleError(PatternSize.LIMIT);
    }
    return value;
  }

  private static Pattern compile(String regex) {
    Language.tryOut("matches", regex);
    try {
      Pattern pattern = Pattern.compile(regex);
      if (pattern.programSize() > PatternSize.MAX_INSTRUCTIONS) {
        throw new IllegalArgumentException(PatternSize.LIMIT);
      }
      return pattern;
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException(Values.cut(String.valueOf(e.getMessage()), 300));
    }
  }

  private static int group(Pattern pattern, List<CelMutableExpr> chosen) {
    long group = -1;
    if (chosen.isEmpty()) {
      group = pattern.groupCount() <= 1 ? pattern.groupCount() : -1;
    } else if (Syntax.isText(chosen.get(0))) {
      group = pattern.namedGroups().getOrDefault(chosen.get(0).constant().stringValue(), -1);
    } else if (Syntax.isConstant(chosen.get(0), CelConstant.Kind.INT64_VALUE)) {
      group = chosen.get(0).constant().int64Value();
    }
    if (group < 0 || group > pattern.groupCount()) {
      throw new IllegalArgumentException(
          "The pattern has %d groups. After it, give the number or the name of one, as in capture(r'(a)(b)', 2)."
              .formatted(pattern.groupCount()));
    }
    return (int) group;
  }

  private static String text(String function, Object value) {
    if (value instanceof String text) {
      return text;
    }
    throw new RuleError(function + " takes text, and this is " + Values.kind(value));
  }
}
