package io.firn.schema;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/** Schemaless records whose fields come and go, change type, and have awkward names. */
final class RandomJson {
  private static final List<String> NAMES =
      List.of(
          "a",
          "b",
          "c",
          "d",
          "e",
          "f",
          "g",
          "h",
          "id",
          "ID",
          "Id",
          "order",
          "a b",
          "a.b",
          "it's",
          "q\"uote",
          "back\\slash",
          "?",
          "größe",
          "日本",
          "😀",
          "",
          "line\nbreak",
          "localtime",
          "record_metadata",
          "record_rescued",
          "x".repeat(256));
  private static final List<String> TEXTS =
      List.of(
          "",
          " ",
          "42",
          "01234",
          "true",
          "null",
          "NaN",
          "{\"a\":1}",
          "2024-01-02",
          "'; --",
          "\0",
          "\\",
          "\r\n",
          "é😀",
          "\u2028");

  private final Random random;

  RandomJson(Random random) {
    this.random = random;
  }

  Map<String, Object> record() {
    return object(10, 3);
  }

  private Map<String, Object> object(int maxFields, int depth) {
    Map<String, Object> object = new LinkedHashMap<>();
    for (int n = random.nextInt(maxFields + 1); n > 0; n--) {
      int name = random.nextInt(NAMES.size());
      // A field mostly keeps to one kind of value.
      int kind = random.nextInt(3) == 0 ? random.nextInt(10) : name % 10;
      object.put(NAMES.get(name), value(kind, depth));
    }
    return object;
  }

  private Object value(int kind, int depth) {
    return switch (depth == 0 ? kind % 8 : kind) {
      case 0 -> random.nextLong() >> random.nextInt(64);
      case 1 -> TEXTS.get(random.nextInt(TEXTS.size()));
      case 2 -> BigDecimal.valueOf(random.nextInt(), random.nextInt(12));
      case 3 -> random.nextBoolean();
      case 4 -> new BigInteger(120, random).negate();
      case 5 -> new BigDecimal(new BigInteger(100, random), 1 + random.nextInt(37));
      case 6 -> random.nextDouble() * Math.pow(10, random.nextInt(30) - 10);
      case 7 -> null;
      case 8 -> object(3, depth - 1);
      default -> {
        List<Object> array = new ArrayList<>();
        for (int n = random.nextInt(4); n > 0; n--) {
          array.add(value(random.nextInt(10), depth - 1));
        }
        yield array;
      }
    };
  }
}
