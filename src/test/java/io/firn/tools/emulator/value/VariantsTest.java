package io.firn.tools.emulator.value;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.tools.emulator.store.CanonicalJson;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class VariantsTest {
  private static final long SEED = 20_240_229;

  private final Random random = new Random(SEED);

  @Test
  void sortKeysOrderNumbersByValue() {
    for (int i = 0; i < 20_000; i++) {
      BigDecimal a = number();
      BigDecimal b = number();
      assertThat(Integer.signum(Variants.sortKey(a).compareTo(Variants.sortKey(b))))
          .as("%s and %s, seed %d", a, b, SEED)
          .isEqualTo(a.compareTo(b));
    }
  }

  @Test
  void everyPartOfAValueIsCutOutExactly() {
    for (int i = 0; i < 500; i++) {
      List<String> elements = Stream.generate(() -> value(3)).limit(4).toList();
      String array = Variants.array(elements);
      String object =
          CanonicalJson.object(new TreeMap<>(Map.of("a", elements.get(0), "b\"", array)));

      assertThat(Variants.elements(array)).as("seed %d", SEED).isEqualTo(elements);
      assertThat(Variants.get(object, "b\"")).as("seed %d", SEED).isEqualTo(array);
      assertThat(CanonicalJson.canonical(Variants.pretty(object)))
          .as("seed %d", SEED)
          .isEqualTo(object);
    }
  }

  private BigDecimal number() {
    BigInteger digits = new BigInteger(1 + random.nextInt(random.nextBoolean() ? 7 : 130), random);
    return new BigDecimal(random.nextBoolean() ? digits : digits.negate(), random.nextInt(8) - 2);
  }

  private String value(int depth) {
    return switch (random.nextInt(depth == 0 ? 4 : 6)) {
      case 0 -> CanonicalJson.number(number());
      case 1 -> CanonicalJson.string("\\\"{}[],:\n😀".repeat(random.nextInt(20) == 0 ? 5000 : 1));
      case 2 -> "null";
      case 3 -> random.nextBoolean() ? "true" : "{}";
      case 4 ->
          Variants.array(Stream.generate(() -> value(depth - 1)).limit(random.nextInt(3)).toList());
      default ->
          CanonicalJson.object(new TreeMap<>(Map.of("x", value(depth - 1), "", value(depth - 1))));
    };
  }
}
