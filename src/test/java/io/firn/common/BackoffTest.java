package io.firn.common;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BackoffTest {
  private final Backoff backoff = new Backoff(100, 500);

  @Test
  void doublesUpToItsLimitHoweverLongTheOutage() {
    assertThat(IntStream.of(1, 2, 3, 4, 65, Integer.MAX_VALUE).mapToLong(backoff::millis))
        .containsExactly(100L, 200L, 400L, 500L, 500L, 500L);
  }

  @Test
  void jitterSpreadsCallersOverTheUpperHalf() {
    assertThat(IntStream.range(-500, 500).mapToLong(i -> backoff.jitteredMillis(2, i)).distinct())
        .hasSize(100)
        .allMatch(millis -> millis > 100 && millis <= 200);
  }
}
