package io.firn.snowflake;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Await;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class SingleFlightTest {
  private final AtomicInteger queries = new AtomicInteger();
  private final Semaphore answers = new Semaphore(0);
  private final SingleFlight<String, Integer> reads =
      new SingleFlight<>(
          key -> {
            int number = queries.incrementAndGet();
            answers.acquireUninterruptibly();
            return number;
          });

  @Test
  void callersWhoArriveDuringAQueryNeverTakeItsAnswer() throws Exception {
    FutureTask<Integer> first = askAndBlock();
    List<FutureTask<Integer>> later = new ArrayList<>();
    for (int i = 0; i < 5; i++) {
      later.add(askAndBlock());
    }
    assertThat(queries).hasValue(1);
    answers.release(6);
    assertThat(first.get()).isEqualTo(1);
    for (FutureTask<Integer> answer : later) {
      assertThat(answer.get()).isGreaterThan(1);
    }
  }

  private FutureTask<Integer> askAndBlock() {
    FutureTask<Integer> answer = new FutureTask<>(() -> reads.get("key"));
    Thread thread = new Thread(answer);
    thread.start();
    Await.equal("the caller to wait", Thread.State.WAITING, thread::getState);
    return answer;
  }
}
