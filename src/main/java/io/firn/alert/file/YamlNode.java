package io.firn.alert.file;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A part of a YAML document, as plain data. */
public sealed interface YamlNode {
  /** Counted from 1. The value of a key has its key's line. */
  int line();

  /** The node as JSON would hold it: a Map, List, String, Boolean, Number or null. */
  @Nullable Object toValue();

  /**
   * One value, as it was typed.
   *
   * @param plain whether it had neither quotes nor a block's {@code |} or {@code >}
   */
  record Scalar(int line, String text, boolean plain) implements YamlNode {
    private static final Pattern WHOLE = Pattern.compile("-?(0|[1-9]\\d{0,99})");
    private static final Pattern FRACTION =
        Pattern.compile("-?(0|[1-9]\\d{0,99})(\\.\\d{1,100})?([eE][-+]?\\d{1,3})?");

    /** Only JSON's spellings are numbers or booleans, so {@code no} and {@code 007} are text. */
    @Override
    public @Nullable Object toValue() {
      if (!plain) {
        return text;
      } else if (WHOLE.matcher(text).matches()) {
        BigInteger whole = new BigInteger(text);
        return whole.bitLength() < Long.SIZE ? (Object) whole.longValue() : new BigDecimal(whole);
      } else if (FRACTION.matcher(text).matches()) {
        return new BigDecimal(text);
      }
      return switch (text) {
        case "", "~", "null" -> null;
        case "true", "false" -> Boolean.valueOf(text);
        default -> text;
      };
    }
  }

  /** A list. */
  record Sequence(int line, List<YamlNode> items) implements YamlNode {
    @Override
    public List<@Nullable Object> toValue() {
      List<@Nullable Object> values = new ArrayList<>();
      items.forEach(item -> values.add(item.toValue()));
      return values;
    }
  }

  /** Keys and their values, in the file's order. */
  record Mapping(int line, Map<String, YamlNode> entries) implements YamlNode {
    @Override
    public Map<String, @Nullable Object> toValue() {
      Map<String, @Nullable Object> values = new LinkedHashMap<>();
      entries.forEach((key, node) -> values.put(key, node.toValue()));
      return values;
    }
  }
}
