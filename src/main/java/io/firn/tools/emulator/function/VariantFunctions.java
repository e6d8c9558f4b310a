package io.firn.tools.emulator.function;

import static java.util.stream.Collectors.joining;

import io.firn.tools.emulator.store.CanonicalJson;
import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Type;
import io.firn.tools.emulator.store.Type.Kind;
import io.firn.tools.emulator.value.Casts;
import io.firn.tools.emulator.value.Variants;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Functions of semi-structured values. */
final class VariantFunctions {
  private static final List<Type> VARIANT = List.of(Type.VARIANT);
  private static final List<Type> TEXT = List.of(Type.VARCHAR);

  private VariantFunctions() {}

  static @Nullable Term compile(Invocation f) {
    Terms.Body parse =
        v -> ((String) v[0]).isBlank() ? null : CanonicalJson.canonical((String) v[0]);
    return switch (f.name()) {
      case "GET" -> get(f.takes(2));
      case "GET_PATH" ->
          f.typed(
              Type.VARIANT,
              2,
              List.of(Type.VARIANT, Type.VARCHAR),
              v -> Variants.path((String) v[0], (String) v[1]));
      case "PARSE_JSON" -> f.typed(Type.VARIANT, 1, TEXT, parse);
      case "TRY_PARSE_JSON" -> f.typed(Type.VARIANT, 1, TEXT, Terms.orNull(parse));
      case "TO_JSON" -> f.typed(Type.VARCHAR, 1, VARIANT, v -> v[0]);
      case "TYPEOF" ->
          f.apply(Type.VARCHAR, v -> Variants.typeOf((String) v[0]), f.takes(1).json(0));
      case "IS_NULL_VALUE" -> is(f, "NULL_VALUE");
      case "IS_OBJECT", "IS_ARRAY", "IS_BOOLEAN", "IS_VARCHAR", "IS_INTEGER" ->
          is(f, f.name().substring(3));
      case "IS_DECIMAL" -> is(f, "INTEGER", "DECIMAL");
      case "IS_DOUBLE", "IS_REAL" -> is(f, "INTEGER", "DECIMAL", "DOUBLE");
      case "STRIP_NULL_VALUE" ->
          f.typed(Type.VARIANT, 1, VARIANT, v -> v[0].equals(Variants.NULL) ? null : v[0]);
      case "OBJECT_CONSTRUCT" -> object(f, false);
      case "OBJECT_CONSTRUCT_KEEP_NULL" -> object(f, true);
      case "OBJECT_KEYS" ->
          f.typed(
              Type.ARRAY,
              1,
              List.of(Type.OBJECT),
              v ->
                  Variants.array(
                      Variants.fields((String) v[0]).keySet().stream()
                          .map(CanonicalJson::string)
                          .toList()));
      case "AS_OBJECT", "AS_ARRAY" ->
          f.typed(
              f.name().equals("AS_ARRAY") ? Type.ARRAY : Type.OBJECT,
              1,
              VARIANT,
              v -> f.name().endsWith(Variants.typeOf((String) v[0])) ? v[0] : null);
      case "OBJECT_INSERT" -> insert(f.takes(3, 4));
      case "OBJECT_DELETE", "OBJECT_PICK" -> filter(f);
      case "ARRAY_CONSTRUCT" ->
          f.terms()
              .applyToNulls(
                  f.name(),
                  Type.ARRAY,
                  IntStream.range(0, f.size()).mapToObj(i -> f.as(i, Type.VARIANT)).toList(),
                  VariantFunctions::array);
      case "ARRAY_SIZE" ->
          f.typed(
              Type.number(9, 0),
              1,
              VARIANT,
              v ->
                  ((String) v[0]).startsWith("[")
                      ? BigDecimal.valueOf(elements(v[0]).size())
                      : null);
      case "ARRAY_CONTAINS" -> {
        Term sought = f.takes(2).get(0).type().is(Kind.VARCHAR) ? f.json(0) : f.as(0, Type.VARIANT);
        yield f.apply(
            Type.BOOLEAN,
            v -> elements(v[1]).contains((String) v[0]),
            sought,
            f.terms().cast(f.json(1), Type.ARRAY));
      }
      case "ARRAY_TO_STRING" ->
          f.typed(
              Type.VARCHAR,
              2,
              List.of(Type.ARRAY, Type.VARCHAR),
              v ->
                  elements(v[0]).stream()
                      .map(e -> e.equals(Variants.NULL) ? "" : Variants.text(e))
                      .collect(joining((String) v[1])));
      default -> null;
    };
  }

  private static Term get(Invocation f) {
    Term step =
        f.get(1).type().is(Kind.NUMBER) || f.get(1).type().is(Kind.VARIANT) ? f.get(1) : f.text(1);
    return f.apply(
        Type.VARIANT,
        v -> {
          Object key = v[1];
          if (step.type().is(Kind.VARIANT)) {
            key = Variants.isNumber((String) key) ? Casts.number(key) : Variants.text((String) key);
          }
          return Variants.get(
              (String) v[0], key instanceof BigDecimal ? Invocation.integer(key) : key);
        },
        f.json(0),
        step);
  }

  private static Term is(Invocation f, String... types) {
    return f.typed(
        Type.BOOLEAN, 1, VARIANT, v -> List.of(types).contains(Variants.typeOf((String) v[0])));
  }

  private static Term object(Invocation f, boolean keepNull) {
    if (f.size() % 2 != 0) {
      throw f.invalid();
    }
    List<Term> pairs =
        IntStream.range(0, f.size()).mapToObj(i -> i % 2 == 0 ? f.text(i) : f.get(i)).toList();
    return f.terms()
        .applyToNulls(
            f.name(),
            Type.OBJECT,
            pairs,
            v -> {
              SortedMap<String, String> fields = new TreeMap<>();
              for (int i = 0; i < v.length; i += 2) {
                if (v[i] != null && (keepNull || v[i + 1] != null)) {
                  String value =
                      v[i + 1] == null
                          ? Variants.NULL
                          : Casts.variant(v[i + 1], pairs.get(i + 1).type(), f.terms().zone);
                  if (fields.put((String) v[i], value) != null) {
                    throw duplicate(v[i]);
                  }
                }
              }
              return CanonicalJson.object(fields);
            });
  }

  private static Term insert(Invocation f) {
    boolean update = f.size() == 4 && f.constant(3, Type.BOOLEAN).equals(true);
    List<Term> operands =
        List.of(f.terms().cast(f.json(0), Type.OBJECT), f.text(1), f.as(2, Type.VARIANT));
    return f.terms()
        .applyToNulls(
            f.name() + update,
            Type.OBJECT,
            operands,
            v -> {
              if (v[0] == null || v[1] == null) {
                return v[0];
              }
              SortedMap<String, String> fields = Variants.fields((String) v[0]);
              if (fields.remove((String) v[1]) != null && !update) {
                throw duplicate(v[1]);
              }
              if (v[2] != null) {
                fields.put((String) v[1], (String) v[2]);
              }
              return CanonicalJson.object(fields);
            });
  }

  private static SqlError duplicate(Object key) {
    return new SqlError(100103, "22000", "Duplicate field key '" + key + "'");
  }

  private static Term filter(Invocation f) {
    List<Type> parameters =
        new ArrayList<>(Collections.nCopies(f.takes(2, 1000).size(), Type.VARCHAR));
    parameters.set(0, Type.OBJECT);
    return f.typed(
        Type.OBJECT,
        2,
        parameters,
        v -> {
          List<Object> keys = List.of(v).subList(1, v.length);
          SortedMap<String, String> fields = Variants.fields((String) v[0]);
          fields.keySet().removeIf(key -> keys.contains(key) == f.name().equals("OBJECT_DELETE"));
          return CanonicalJson.object(fields);
        });
  }

  private static String array(Object[] elements) {
    if (Arrays.asList(elements).contains(null)) {
      throw SqlError.unsupported("SQL NULL in an array");
    }
    return Variants.array(Stream.of(elements).map(String::valueOf).toList());
  }

  private static List<String> elements(Object json) {
    return Variants.elements((String) json);
  }
}
