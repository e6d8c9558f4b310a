package io.firn.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class BufferBudgetTest {
  private static final long HEAP = 1L << 30;
  private final BufferBudget budget = new BufferBudget(HEAP);

  @Test
  void anyNumberOfFullTasksHoldAThirdOfTheHeapWithTheirCopies() {
    List<BufferBudget.Share> tasks = Stream.generate(() -> budget.join(0, 6)).limit(40).toList();
    assertThat(tasks.stream().mapToLong(task -> 6 * fill(task)).sum())
        .isBetween(HEAP / 4, HEAP / 3);
  }

  @Test
  void tasksThatJoinDuringAnOutageCanLoadButAddLittle() {
    long held = 0;
    for (int i = 0; i < 20; i++) {
      long buffered = fill(budget.join(0, 6));
      assertThat(buffered).isGreaterThan(100_000);
      held += 6 * buffered;
    }
    assertThat(held).isLessThan(HEAP * 45 / 100);
  }

  @Test
  void aStoppedTaskGivesItsShareBackAndTheUsersLimitStands() {
    BufferBudget.Share task = budget.join(0, 6);
    long alone = task.limit(0);
    BufferBudget.Share fixed = budget.join(HEAP / 2, 6);
    assertThat(fill(fixed)).isEqualTo(HEAP / 2);
    assertThat(task.limit(0)).isLessThan(alone / 2);
    fixed.close();
    assertThat(task.limit(0)).isEqualTo(alone);
  }

  private static long fill(BufferBudget.Share task) {
    return task.limit(task.limit(0));
  }
}
