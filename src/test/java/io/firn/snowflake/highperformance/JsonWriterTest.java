package io.firn.snowflake.highperformance;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Jackson's parser is the oracle. */
class JsonWriterTest {
  private static final ObjectMapper JSON = new ObjectMapper();
  private static final int[] RARE = {0x7f, 0x80, 0xe9, 0x2028, 0x20ac, 0xffff, 0x1f600, 0x10ffff};

  @Test
  void anyTextIsReadBackAsAKeyAndAsAValue() throws IOException {
    Random random = new Random(1);
    for (int i = 0; i < 20_000; i++) {
      StringBuilder text = new StringBuilder();
      for (int left = random.nextInt(i % 2 == 0 ? 3 : 90); left > 0; left--) {
        text.appendCodePoint(
            random.nextInt(20) == 0 ? RARE[random.nextInt(RARE.length)] : random.nextInt(128));
      }
      JsonWriter out = new JsonWriter();
      out.raw('{');
      out.key(text.toString());
      out.string(text.toString());
      out.raw('}');
      assertThat(JSON.readValue(out.toBytes(), Object.class))
          .isEqualTo(Map.of(text.toString(), text.toString()));
    }
  }

  @Test
  void valuesOfEveryKindCrossTheEndOfTheFirstBuffer() throws IOException {
    for (int length = (1 << 19) - 40; length < (1 << 19) + 5; length++) {
      String filler = "x".repeat(length);
      JsonWriter out = new JsonWriter();
      out.raw('[');
      out.string(filler);
      out.raw(',');
      out.number(Long.MIN_VALUE);
      out.raw(",null,");
      out.string("é\0\n");
      out.raw(']');
      List<Object> expected = Arrays.asList(filler, Long.MIN_VALUE, null, "é\0\n");
      assertThat(JSON.readValue(out.toBytes(), Object.class)).isEqualTo(expected);
    }
  }
}
