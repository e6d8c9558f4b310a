package io.firn.alert;

import static dev.cel.common.CelFunctionDecl.newFunctionDeclaration;
import static dev.cel.common.CelOverloadDecl.newGlobalOverload;
import static dev.cel.common.types.SimpleType.BOOL;
import static dev.cel.common.types.SimpleType.DOUBLE;
import static dev.cel.common.types.SimpleType.DYN;
import static dev.cel.common.types.SimpleType.INT;

import com.google.common.collect.ImmutableList;
import dev.cel.bundle.Cel;
import dev.cel.bundle.CelBuilder;
import dev.cel.bundle.CelFactory;
import dev.cel.common.CelOptions;
import dev.cel.common.types.CelType;
import dev.cel.common.types.SimpleType;
import dev.cel.common.values.NullValue;
import dev.cel.extensions.CelExtensions;
import dev.cel.extensions.CelStringExtensions.Function;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelFunctionBinding;
import dev.cel.runtime.CelFunctionOverload;
import dev.cel.runtime.CelUnknownSet;
import java.util.Map;

/**
 * CEL as rules use it. A missing or null field is one of CEL's unknowns, which spread as SQL's NULL
 * does and cost no exception.
 */
final class Language {
  static final Object MISSING = CelUnknownSet.create(0L);

  static final Map<String, CelType> VARIABLES =
      Map.of(
          "value",
          DYN,
          "key",
          DYN,
          "headers",
          DYN,
          "topic",
          SimpleType.STRING,
          "partition",
          INT,
          "offset",
          INT,
          "timestamp",
          SimpleType.TIMESTAMP,
          FieldPath.WINDOW,
          DYN);

  // Functions that only Rewrite calls: no one can type a name that starts with @.
  static final String CHILD = "@child";
  static final String PRESENT = "@present";
  static final String IS_TRUE = "@true";

  private static final int MAX_ITERATIONS = 10_000;
  private static final int MAX_REGEX_PROGRAM = 2_000;

  static final Cel CEL = build();

  private Language() {}

  private static Cel build() {
    var strings =
        CelExtensions.strings(
            Function.LOWER_ASCII,
            Function.UPPER_ASCII,
            Function.TRIM,
            Function.SPLIT,
            Function.SUBSTRING,
            Function.INDEX_OF);
    CelBuilder cel =
        CelFactory.plannerCelBuilder()
            .setOptions(
                CelOptions.current()
                    .enableHeterogeneousNumericComparisons(true)
                    .comprehensionMaxIterations(MAX_ITERATIONS)
                    .maxRegexProgramSize(MAX_REGEX_PROGRAM)
                    .build())
            .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
            .addCompilerLibraries(strings)
            .addRuntimeLibraries(strings);
    VARIABLES.forEach(cel::addVar);
    cel.addFunctionDeclarations(
            newFunctionDeclaration(CHILD, newGlobalOverload(CHILD, DYN, DYN, DYN)),
            newFunctionDeclaration(PRESENT, newGlobalOverload(PRESENT, BOOL, DYN)),
            newFunctionDeclaration(IS_TRUE, newGlobalOverload(IS_TRUE, BOOL, BOOL)))
        .addFunctionBindings(
            CelFunctionBinding.from(CHILD, Object.class, Object.class, Language::child),
            new SeesMissing(PRESENT, value -> !absent(value)),
            new SeesMissing(IS_TRUE, value -> absent(value) ? false : value));
    // JSON writes a price as 10 in one record and 10.5 in the next, and plain CEL mixes neither.
    mix(cel, "_+_", (a, b) -> a + b);
    mix(cel, "_-_", (a, b) -> a - b);
    mix(cel, "_*_", (a, b) -> a * b);
    mix(cel, "_/_", (a, b) -> a / b);
    return cel.build();
  }

  static boolean absent(Object value) {
    return value instanceof CelUnknownSet || value instanceof NullValue;
  }

  private static Object child(Object parent, Object step) {
    Object child = Values.child(parent, step);
    return child == null || absent(child) ? MISSING : child;
  }

  private static void mix(
      CelBuilder cel, String operator, CelFunctionOverload.Binary<Double, Double> f) {
    String left = operator + "int_double";
    String right = operator + "double_int";
    cel.addFunctionDeclarations(
            newFunctionDeclaration(
                operator,
                newGlobalOverload(left, DOUBLE, INT, DOUBLE),
                newGlobalOverload(right, DOUBLE, DOUBLE, INT)))
        .addFunctionBindings(
            CelFunctionBinding.fromOverloads(
                operator,
                CelFunctionBinding.from(
                    left, Long.class, Double.class, (a, b) -> f.apply(a.doubleValue(), b)),
                CelFunctionBinding.from(
                    right, Double.class, Long.class, (a, b) -> f.apply(a, b.doubleValue()))));
  }

  /** A function of one argument that is called even when that argument is missing. */
  @SuppressWarnings("Immutable") // Its functions hold no state.
  private record SeesMissing(String name, CelFunctionOverload.Unary<Object> function)
      implements CelFunctionBinding {
    @Override
    public String getOverloadId() {
      return name;
    }

    @Override
    public ImmutableList<Class<?>> getArgTypes() {
      return ImmutableList.of(Object.class);
    }

    @Override
    public CelFunctionOverload getDefinition() {
      return arguments -> {
        if (arguments[0] instanceof Exception error) {
          throw new CelEvaluationException(error.getMessage(), error);
        }
        return function.apply(arguments[0]);
      };
    }

    @Override
    public boolean isStrict() {
      return false;
    }
  }
}
