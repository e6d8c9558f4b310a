package io.firn.tools.emulator.value;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import io.firn.tools.emulator.store.CanonicalJson;
import io.firn.tools.emulator.store.SqlError;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Operations on the canonical JSON text that a semi-structured value is held as. */
public final class Variants {
  public static final String NULL = "null";

  private static final Pattern STEP =
      Pattern.compile(
          "\\G(?:\\.?([^.\\[\"]+)|\\.?\"([^\"]*)\"|\\['([^']*)']|\\[\"([^\"]*)\"]|\\[(\\d{1,9})])");

  private interface Reading<T> {
    T from(JsonParser parser) throws IOException;
  }

  private Variants() {}

  /** As TYPEOF names it. */
  public static String typeOf(String json) {
    return switch (json.charAt(0)) {
      case '{' -> "OBJECT";
      case '[' -> "ARRAY";
      case '"' -> "VARCHAR";
      case 't', 'f' -> "BOOLEAN";
      case 'n' -> "NULL_VALUE";
      default -> json.contains("E") ? "DOUBLE" : json.contains(".") ? "DECIMAL" : "INTEGER";
    };
  }

  public static boolean isNumber(String json) {
    return json.charAt(0) == '-' || Character.isDigit(json.charAt(0));
  }

  /** A string's own text; for any other value, its JSON. */
  public static String text(String json) {
    if (json.charAt(0) != '"') {
      return json;
    }
    return json.indexOf('\\') < 0
        ? json.substring(1, json.length() - 1)
        : read(json, JsonParser::getText);
  }

  /** The field with a String for a name, or the element at an Integer; null if there is none. */
  public static @Nullable String get(String json, Object step) {
    if (step instanceof Integer index) {
      List<String> elements = elements(json);
      return index >= 0 && index < elements.size() ? elements.get(index) : null;
    }
    if (json.charAt(0) != '{') {
      return null;
    }
    return read(
            json,
            parser -> {
              while (parser.nextToken() == JsonToken.FIELD_NAME) {
                boolean found = parser.currentName().equals(step);
                parser.nextToken();
                if (found) {
                  return Optional.of(slice(json, parser));
                }
                parser.skipChildren();
              }
              return Optional.<String>empty();
            })
        .orElse(null);
  }

  /** Follows a path such as {@code a.b[0]}. */
  public static @Nullable String path(String json, String path) {
    String value = json;
    Matcher step = STEP.matcher(path);
    for (int end = 0; value != null && end < path.length(); end = step.end()) {
      if (!step.find()) {
        throw new SqlError(100073, "22000", "Invalid extraction path '" + path + "'");
      }
      int group = IntStream.rangeClosed(1, 5).filter(i -> step.group(i) != null).sum();
      value = get(value, group == 5 ? Integer.valueOf(step.group(5)) : step.group(group));
    }
    return value;
  }

  /** Empty for what is no object. */
  public static SortedMap<String, String> fields(String json) {
    return read(
        json,
        parser -> {
          SortedMap<String, String> fields = new TreeMap<>();
          while (json.charAt(0) == '{' && parser.nextToken() == JsonToken.FIELD_NAME) {
            String name = parser.currentName();
            parser.nextToken();
            fields.put(name, slice(json, parser));
          }
          return fields;
        });
  }

  /** Empty for what is no array. */
  public static List<String> elements(String json) {
    return read(
        json,
        parser -> {
          List<String> elements = new ArrayList<>();
          while (json.charAt(0) == '[' && parser.nextToken() != JsonToken.END_ARRAY) {
            elements.add(slice(json, parser));
          }
          return elements;
        });
  }

  public static String array(List<String> elements) {
    return "[" + String.join(",", elements) + "]";
  }

  /** Text that sorts as the values do: booleans, numbers, strings, containers, and last null. */
  public static String sortKey(String json) {
    return switch (json.charAt(0)) {
      case 't', 'f' -> "a" + json;
      case '"' -> "e" + text(json);
      case '[', '{' -> "f" + json;
      case 'n' -> "g";
      default -> sortKey(new BigDecimal(json));
    };
  }

  /** The sign, the magnitude, then the digits; for a negative number, both mirrored. */
  public static String sortKey(BigDecimal number) {
    if (number.signum() == 0) {
      return "c";
    }
    BigDecimal least = number.stripTrailingZeros();
    long magnitude = 5_000_000_000L + least.precision() - least.scale();
    char[] digits = (magnitude + least.unscaledValue().abs().toString()).toCharArray();
    if (number.signum() > 0) {
      return "d" + new String(digits);
    }
    for (int i = 0; i < digits.length; i++) {
      digits[i] = (char) ('9' - digits[i] + '0');
    }
    return "b" + new String(digits) + "~";
  }

  /** Indented, as Snowflake sends it in a result. */
  public static String pretty(String json) {
    StringBuilder out = new StringBuilder();
    int depth = 0;
    boolean quoted = false;
    for (int i = 0; i < json.length(); i++) {
      char c = json.charAt(i);
      if (quoted && c == '\\') {
        out.append(c).append(json.charAt(++i));
      } else if (quoted || c == '"') {
        quoted ^= c == '"';
        out.append(c);
      } else if (json.startsWith("{}", i) || json.startsWith("[]", i)) {
        out.append(c).append(json.charAt(++i));
      } else if (c == '{' || c == '[' || c == ',') {
        depth += c == ',' ? 0 : 1;
        out.append(c).append('\n').append("  ".repeat(depth));
      } else if (c == '}' || c == ']') {
        out.append('\n').append("  ".repeat(--depth)).append(c);
      } else {
        out.append(c).append(c == ':' ? " " : "");
      }
    }
    return out.toString();
  }

  /** A part of canonical text is itself canonical, so it is copied without being written again. */
  private static String slice(String json, JsonParser parser) throws IOException {
    int start = (int) parser.currentTokenLocation().getCharOffset();
    if (!parser.currentToken().isStructStart() && parser.currentToken() != JsonToken.VALUE_STRING) {
      return parser.getText();
    }
    parser.skipChildren().finishToken();
    return json.substring(start, (int) parser.currentLocation().getCharOffset());
  }

  private static <T> T read(String json, Reading<T> reading) {
    try (JsonParser parser = CanonicalJson.MAPPER.createParser(json.toCharArray())) {
      parser.nextToken();
      return reading.from(parser);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
