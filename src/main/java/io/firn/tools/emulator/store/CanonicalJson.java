package io.firn.tools.emulator.store;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/**
 * Semi-structured values. They are kept as canonical text (compact, keys sorted, each number in one
 * spelling with all its digits), so that equal values are equal strings.
 */
public final class CanonicalJson {
  /** Reads every number exactly, and strings as long as Snowflake's. */
  public static final ObjectMapper MAPPER =
      new ObjectMapper(
              JsonFactory.builder()
                  .streamReadConstraints(
                      StreamReadConstraints.builder().maxStringLength(128 << 20).build())
                  .build())
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

  private CanonicalJson() {}

  /** The canonical form of one JSON value. Throws SqlError for anything else. */
  public static String canonical(String text) {
    try (JsonParser parser = MAPPER.createParser(text)) {
      if (parser.nextToken() == null) {
        throw malformed("no value");
      }
      String value = canonical(parser);
      if (parser.nextToken() != null) {
        throw malformed("more than one document in the input");
      }
      return value;
    } catch (JsonProcessingException e) {
      throw malformed(e.getOriginalMessage());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** The canonical form of the value at the parser's current token, which it consumes. */
  public static String canonical(JsonParser parser) throws IOException {
    switch (parser.currentToken()) {
      case START_OBJECT -> {
        SortedMap<String, String> fields = new TreeMap<>();
        while (parser.nextToken() != JsonToken.END_OBJECT) {
          String key = parser.currentName();
          parser.nextToken();
          if (fields.put(key, canonical(parser)) != null) {
            throw malformed("duplicate object attribute \"" + key + "\"");
          }
        }
        return object(fields);
      }
      case START_ARRAY -> {
        StringBuilder out = new StringBuilder("[");
        while (parser.nextToken() != JsonToken.END_ARRAY) {
          out.append(out.length() == 1 ? "" : ",").append(canonical(parser));
        }
        return out.append(']').toString();
      }
      case VALUE_STRING -> {
        return string(parser.getText());
      }
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> {
        return number(parser.getDecimalValue());
      }
      default -> {
        return parser.getText();
      }
    }
  }

  /** An object of values that are already canonical. */
  public static String object(SortedMap<String, String> fields) {
    StringBuilder out = new StringBuilder("{");
    for (Map.Entry<String, String> field : fields.entrySet()) {
      out.append(out.length() == 1 ? "\"" : ",\"");
      JsonStringEncoder.getInstance().quoteAsString(field.getKey(), out);
      out.append("\":").append(field.getValue());
    }
    return out.append('}').toString();
  }

  public static String string(String text) {
    StringBuilder out = new StringBuilder(text.length() + 2).append('"');
    JsonStringEncoder.getInstance().quoteAsString(text, out);
    return out.append('"').toString();
  }

  public static String number(BigDecimal number) {
    BigDecimal least = number.stripTrailingZeros();
    // A huge exponent keeps its notation: written out, 1e999999999 would take a gigabyte.
    boolean plain = least.scale() > -38 && least.scale() - least.precision() < 38;
    return plain ? least.toPlainString() : least.toString();
  }

  private static SqlError malformed(String reason) {
    return new SqlError(100069, "22P02", "Error parsing JSON: " + reason);
  }
}
