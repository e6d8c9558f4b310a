package io.firn.alert.expression;

import dev.cel.checker.CelCheckerBuilder;
import dev.cel.common.CelAbstractSyntaxTree;
import dev.cel.common.CelIssue;
import dev.cel.common.CelValidationException;
import dev.cel.common.CelVarDecl;
import dev.cel.common.types.CelKind;
import dev.cel.common.types.CelType;
import dev.cel.common.types.SimpleType;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.connect.connector.ConnectRecord;
import org.jspecify.annotations.Nullable;

/** One compiled CEL expression over a record. Thread-safe. */
public final class Expression {
  private static final Set<String> COUNTS = Set.of("count", "distinct");
  private static final Set<String> STATISTICS = Set.of("sum", "min", "max", "mean", "stddev");
  private static final Pattern MISMATCH =
      Pattern.compile("No matching overload for function '[_@]?(.+?)_?'");

  private final String source;
  private final Map<String, FieldPath> variables;
  private final @Nullable FieldPath wholePath;
  private final CelRuntime.Program program;
  private final CelType type;
  private final boolean rising;

  /** The paths into the record, in the order in which {@link #capture} gives their values. */
  private final List<FieldPath> fields;

  /** Throws IllegalArgumentException, with a message for the rule's author. */
  public Expression(String source) {
    this.source = source.strip();
    try {
      CelAbstractSyntaxTree parsed = Language.CEL.parse(this.source).getAst();
      Rewrite rewrite = new Rewrite(parsed);
      variables = rewrite.variables();
      wholePath = rewrite.wholePath();
      CelCheckerBuilder checker = Language.CEL.toCheckerBuilder();
      variables.forEach(
          (name, path) ->
              checker.addVarDeclarations(CelVarDecl.newVarDeclaration(name, typeOf(path))));
      CelAbstractSyntaxTree checked = checker.build().check(rewrite.ast()).getAst();
      type = checked.getResultType();
      program = Language.CEL.createProgram(checked);
      Trend trend = Trend.of(checked.getExpr(), variables);
      rising = trend == Trend.RISING || trend == Trend.CONSTANT;
      fields = paths().stream().filter(path -> !path.isWindow()).distinct().toList();
    } catch (CelValidationException e) {
      throw new IllegalArgumentException(explain(this.source, e.getErrors().get(0)), e);
    } catch (CelEvaluationException e) {
      throw new IllegalArgumentException("Cannot use `" + this.source + "`: " + e.getMessage(), e);
    }
  }

  private static String explain(String source, CelIssue issue) {
    int column = issue.getSourceLocation().getColumn();
    int stumbled = source.codePoints().skip(Math.max(0, column)).findFirst().orElse(0);
    // Text pasted from a document has spaces and quotes that only look like the plain ones.
    String fault =
        (stumbled > '~' && issue.getSourceLocation().getLine() == 1)
            ? "a " + Character.getName(stumbled) + " can stand only inside plain quotes"
            : issue.getMessage();
    return "Cannot read `%s` at character %s: %s. Expressions are CEL (==, &&, ||, 'text', r'text with a backslash') over value, key, headers, topic, partition, offset and timestamp."
        .formatted(source, column + 1, fault);
  }

  private static CelType typeOf(FieldPath path) {
    if (!path.isWindow()) {
      CelType root = Language.VARIABLES.getOrDefault(path.root(), SimpleType.DYN);
      if (!path.steps().isEmpty() && root.kind() != CelKind.DYN) {
        throw new IllegalArgumentException(path.root() + " has no fields, so there is no " + path);
      }
      return root;
    }
    String figure = path.figure().replaceFirst("^previous\\.", "");
    if (!COUNTS.contains(figure) && !STATISTICS.contains(figure)) {
      throw new IllegalArgumentException(
          "There is no "
              + path
              + ". A window has count, sum, min, max, mean, stddev and distinct, and so has window.previous.");
    }
    return COUNTS.contains(figure) ? SimpleType.INT : SimpleType.DOUBLE;
  }

  /** This expression, unless it can be seen to give none of these kinds of result. */
  public Expression giving(String description, CelKind... kinds) {
    if (type.kind() != CelKind.DYN && !List.of(kinds).contains(type.kind())) {
      throw new IllegalArgumentException(
          "`" + source + "` must give " + description + ", but gives " + type.name() + ".");
    }
    return this;
  }

  public String source() {
    return source;
  }

  public Collection<FieldPath> paths() {
    return variables.values();
  }

  public boolean usesRecord() {
    return !fields.isEmpty();
  }

  public boolean usesWindow() {
    for (FieldPath path : paths()) {
      if (path.isWindow()) {
        return true;
      }
    }
    return false;
  }

  /** Whether a condition that holds still holds after any record is added to the window. */
  public boolean staysTrue() {
    return rising;
  }

  /**
   * The fields that it reads, in CEL's types, so that it can be evaluated without the record.
   * Throws RuleError if they come to more than that many characters.
   */
  public List<Object> capture(ConnectRecord<?> record, long maxSize) {
    if (fields.isEmpty()) {
      return List.of();
    }
    List<Object> values = fields.stream().map(path -> Values.forRules(path.read(record))).toList();
    if (Values.size(values) > maxSize) {
      throw new RuleError(
          "`%s` uses the window beside fields of over %d characters. Test large fields in when"
              .formatted(source, maxSize));
    }
    return values;
  }

  /** Whether it holds. With a field missing, it does not. Throws RuleError. */
  public boolean test(ConnectRecord<?> record) {
    return isTrue(evaluate(record));
  }

  /** As {@link #test(ConnectRecord)}, on what {@link #capture} gave. */
  public boolean test(List<?> captured, Map<String, Object> window) {
    return isTrue(evaluate(captured, window));
  }

  private boolean isTrue(@Nullable Object result) {
    if (result == null || result instanceof Boolean) {
      return Boolean.TRUE.equals(result);
    }
    throw new RuleError("`" + source + "` gave " + Values.text(result) + ", not true or false");
  }

  /**
   * The result, or null if a field that it needs is missing. A field named alone comes back as
   * Connect holds it, with all of its digits. Throws RuleError.
   */
  public @Nullable Object evaluate(ConnectRecord<?> record) {
    return run(path -> path.read(record));
  }

  /** As {@link #evaluate(ConnectRecord)}, on what {@link #capture} gave. */
  public @Nullable Object evaluate(List<?> captured, Map<String, Object> window) {
    return run(path -> path.isWindow() ? path.descend(window) : captured.get(fields.indexOf(path)));
  }

  private @Nullable Object run(Function<FieldPath, @Nullable Object> reader) {
    try {
      if (wholePath != null) {
        return reader.apply(wholePath);
      }
      Object result = program.eval(name -> resolve(name, reader));
      return Language.absent(result) ? null : result;
    } catch (CelEvaluationException | RuntimeException e) {
      Matcher mismatch = MISMATCH.matcher(String.valueOf(e.getMessage()));
      String reason = mismatch.find() ? mismatch(mismatch.group(1), reader) : e.getMessage();
      throw new RuleError("`" + source + "`: " + reason);
    }
  }

  /** CEL lists every signature of the function, and not the types that it was given. */
  private String mismatch(String function, Function<FieldPath, @Nullable Object> reader) {
    return paths().stream()
        .map(path -> path + " is " + Values.kind(reader.apply(path)))
        .distinct()
        .collect(
            Collectors.joining(
                ", ",
                function + " does not take these types (",
                "). Convert with int(), double(), string() or timestamp()"));
  }

  private Optional<Object> resolve(String name, Function<FieldPath, @Nullable Object> reader) {
    FieldPath path = variables.get(name);
    if (path == null) {
      return Optional.empty();
    }
    Object value = reader.apply(path);
    return Optional.of(
        value == null || Language.absent(value) ? Language.MISSING : Values.forRules(value));
  }
}
