package io.firn.tools.emulator.function;

import static io.firn.tools.emulator.function.Invocation.integer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.firn.tools.emulator.store.CanonicalJson;
import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Type;
import io.firn.tools.emulator.store.Type.Kind;
import io.firn.tools.emulator.value.Variants;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Functions of text. Positions count characters, from 1. */
final class TextFunctions {
  private static final Type TEXT = Type.VARCHAR;
  private static final Type COUNT = Type.number(18, 0);
  private static final List<Type> ONE = List.of(TEXT);
  private static final List<Type> TWO = List.of(TEXT, TEXT);

  private TextFunctions() {}

  static @Nullable Term compile(Invocation f) {
    return switch (f.name()) {
      case "||", "CONCAT" ->
          new Term(
              "("
                  + Term.join(
                      " || ",
                      IntStream.range(0, f.takes(1, 1000).size()).mapToObj(f::text).toList())
                  + ")",
              TEXT);
      case "CONCAT_WS" ->
          f.typed(
              TEXT,
              2,
              Collections.nCopies(1000, TEXT),
              v -> Stream.of(v).skip(1).map(String::valueOf).collect(joining((String) v[0])));
      case "UPPER" -> f.typed(TEXT, 1, ONE, v -> ((String) v[0]).toUpperCase(Locale.ROOT));
      case "LOWER" -> f.typed(TEXT, 1, ONE, v -> ((String) v[0]).toLowerCase(Locale.ROOT));
      case "LENGTH", "LEN" -> length(f, text -> text.codePointCount(0, text.length()));
      case "OCTET_LENGTH" -> length(f, text -> text.getBytes(UTF_8).length);
      case "TRIM", "LTRIM", "RTRIM" ->
          f.same(
              f.name(),
              TEXT,
              f.takes(1, 2).text(0),
              f.size() == 2 ? f.text(1) : Term.constant(" ", TEXT));
      case "CONTAINS" -> f.takes(2).same("contains", Type.BOOLEAN, f.text(0), f.text(1));
      case "STARTSWITH" -> f.takes(2).same("starts_with", Type.BOOLEAN, f.text(0), f.text(1));
      case "ENDSWITH" -> f.takes(2).same("ends_with", Type.BOOLEAN, f.text(0), f.text(1));
      case "POSITION", "CHARINDEX" -> f.takes(2).same("strpos", COUNT, f.text(1), f.text(0));
      case "REPLACE" ->
          f.same(
              "replace",
              TEXT,
              f.takes(2, 3).text(0),
              f.text(1),
              f.size() == 3 ? f.text(2) : Term.constant("", TEXT));
      case "MD5" -> f.takes(1).same("md5", TEXT, f.text(0));
      case "SHA2" -> f.takes(1).same("sha256", TEXT, f.text(0));
      case "UUID_STRING" -> f.takes(0).same("uuid", TEXT);
      case "LIKE", "ILIKE" -> like(f.takes(2, 3));
      case "RLIKE", "REGEXP", "REGEXP_LIKE" ->
          f.takes(2).same("regexp_full_match", Type.BOOLEAN, f.text(0), f.text(1));
      case "REGEXP_SUBSTR" ->
          f.takes(2)
              .call(
                  "IFF",
                  f.same("regexp_matches", Type.BOOLEAN, f.text(0), f.text(1)),
                  f.same("regexp_extract", TEXT, f.text(0), f.text(1)),
                  Term.constant(null, TEXT));
      case "REGEXP_REPLACE" ->
          f.same(
              "regexp_replace",
              TEXT,
              f.takes(2, 3).text(0),
              f.text(1),
              f.size() == 3 ? f.text(2) : Term.constant("", TEXT),
              Term.constant("g", TEXT));
      case "SUBSTR", "SUBSTRING" ->
          f.typed(
              TEXT,
              2,
              List.of(TEXT, COUNT, COUNT),
              v ->
                  substring(
                      (String) v[0],
                      integer(v[1]),
                      v.length == 3 ? integer(v[2]) : Integer.MAX_VALUE));
      case "LEFT" ->
          f.typed(TEXT, 2, List.of(TEXT, COUNT), v -> substring((String) v[0], 1, integer(v[1])));
      case "RIGHT" ->
          f.typed(TEXT, 2, List.of(TEXT, COUNT), v -> right((String) v[0], integer(v[1])));
      case "LPAD", "RPAD" ->
          f.typed(
              TEXT,
              2,
              List.of(TEXT, COUNT, TEXT),
              v ->
                  pad(f.name(), (String) v[0], integer(v[1]), v.length == 3 ? (String) v[2] : " "));
      case "REPEAT" ->
          f.typed(TEXT, 2, List.of(TEXT, COUNT), v -> repeat((String) v[0], integer(v[1])));
      case "SPLIT" ->
          f.typed(
              Type.ARRAY,
              2,
              TWO,
              v -> Variants.array(split(v).stream().map(CanonicalJson::string).toList()));
      case "SPLIT_PART" ->
          f.typed(TEXT, 3, List.of(TEXT, TEXT, COUNT), v -> part(split(v), integer(v[2])));
      case "HEX_ENCODE" -> encode(f, HexFormat.of().withUpperCase()::formatHex);
      case "BASE64_ENCODE" -> encode(f, Base64.getEncoder()::encodeToString);
      default -> null;
    };
  }

  private static Term like(Invocation f) {
    String escape = f.size() == 3 ? " ESCAPE " + f.text(2).sql() : "";
    return new Term(
        "(" + f.text(0).sql() + " " + f.name() + " " + f.text(1).sql() + escape + ")",
        Type.BOOLEAN);
  }

  private static Term length(Invocation f, Function<String, Integer> measure) {
    return f.apply(
        COUNT,
        v ->
            BigDecimal.valueOf(
                v[0] instanceof byte[] bytes ? bytes.length : measure.apply((String) v[0])),
        textOrBinary(f));
  }

  private static Term encode(Invocation f, Function<byte[], String> encoder) {
    return f.apply(
        TEXT,
        v -> encoder.apply(v[0] instanceof byte[] bytes ? bytes : ((String) v[0]).getBytes(UTF_8)),
        textOrBinary(f));
  }

  private static Term textOrBinary(Invocation f) {
    return f.takes(1).get(0).type().is(Kind.BINARY) ? f.get(0) : f.text(0);
  }

  private static String substring(String text, int position, int length) {
    int[] characters = text.codePoints().toArray();
    int start = position < 0 ? characters.length + position : Math.max(position - 1, 0);
    if (start < 0 || start > characters.length || length < 0) {
      return "";
    }
    return new String(characters, start, Math.min(length, characters.length - start));
  }

  private static String right(String text, int length) {
    return substring(text, -Math.min(length, text.codePointCount(0, text.length())), length);
  }

  private static String pad(String side, String text, int length, String filler) {
    int missing = length - text.codePointCount(0, text.length());
    String padding = substring(repeat(filler, missing), 1, missing);
    return substring(side.equals("LPAD") ? padding + text : text + padding, 1, length);
  }

  private static String repeat(String text, int times) {
    if ((long) text.length() * times > 128 << 20) {
      throw new SqlError(100078, "22000", "String is too long and would be truncated");
    }
    return text.repeat(Math.max(times, 0));
  }

  private static List<String> split(Object[] values) {
    String text = (String) values[0];
    String separator = (String) values[1];
    return separator.isEmpty() ? List.of(text) : List.of(text.split(Pattern.quote(separator), -1));
  }

  private static String part(List<String> parts, int number) {
    int index = number < 0 ? parts.size() + number : Math.max(number - 1, 0);
    return index >= 0 && index < parts.size() ? parts.get(index) : "";
  }
}
