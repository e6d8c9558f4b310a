package io.firn.alert;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.alert.Courier.Reply;
import io.firn.common.Failure;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.DoubleSummaryStatistics;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

/** Random logs, read with crashes, stale marks, outages and a tiny queue. */
class WindowPropertyTest {
  private static final int SEEDS = Integer.getInteger("firn.seeds", 60);
  private static final int LATENESS = 40;
  private static final String FIGURES =
      "{{window.count}} {{window.sum}} {{window.min}} {{window.max}} {{window.distinct}}";

  // Conditions that a half-filled window meets more easily than a whole one are the sharpest.
  private static final List<Spec> SPECS =
      List.of(
          new Spec("many", 100, 250, "window.count >= 4", w -> w.size() >= 4),
          new Spec("lone", 60, 60, "window.count == 1", w -> w.size() == 1),
          new Spec("low", 150, 0, "window.sum < 1", w -> sum(w).compareTo(BigDecimal.ONE) < 0),
          new Spec("kinds", 200, 70, "window.distinct == 3", w -> Set.copyOf(w).size() == 3),
          new Spec("wide", 90, 90, "window.stddev > window.mean + 0.001", w -> isWide(w)),
          new Spec("hush", 0, 120, "", w -> true),
          new Spec("each", 0, 0, "", w -> true));

  private record Spec(
      String name, long window, long quiet, String having, Predicate<List<Double>> holds) {
    String settings() {
      String lines = "$.when=value.hit\n$.quiet=" + quiet + "ms\n";
      if (quiet > 0 || window > 0) {
        lines += "$.lateness=" + LATENESS + "ms\n";
      }
      if (window > 0) {
        lines += "$.window=%dms\n$.measure=value.x\n$.having=%s\n".formatted(window, having);
        lines += "$.message=" + FIGURES + "\n";
      }
      return lines.replace("$", name);
    }
  }

  private final Rig rig =
      new Rig(
          String.join("", SPECS.stream().map(Spec::settings).toList())
              + """
              @a.type=webhook
              @a.url=http://127.0.0.1/a
              @a.severities=warning
              @b.type=webhook
              @b.url=http://127.0.0.1/b
              @b.severities=warning
              """);

  @Test
  void alertsEqualANaiveRecomputationWhateverCrashes() {
    long furthestResume = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      rig.limits = new Limits(1000, 1000, 1000, 5, 3, 40, Heap.WORKER);
      fillLog(random, false);
      furthestResume += runWithFaults(random, seed);
      Set<String> expected = naive();
      assertThat(lines(rig.table.values().stream())).as("seed %d", seed).isEqualTo(expected);
      assertThat(notified("a")).as("seed %d", seed).isEqualTo(expected);
      assertThat(notified("b")).as("seed %d", seed).isEqualTo(expected);
    }
    assertThat(furthestResume / SEEDS)
        .as("replays that start well into the log")
        .isGreaterThan(100);
  }

  @Test
  void crashesChangeNothingEvenWithWildTimesAndTightLimits() {
    long late = 0;
    long forgotten = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
      Random random = new Random(seed);
      rig.limits =
          new Limits(
              2 + random.nextInt(30),
              1 + random.nextInt(5),
              10 + random.nextInt(100),
              1 + random.nextInt(5),
              1 + random.nextInt(3),
              2 + random.nextInt(20),
              Heap.WORKER);
      fillLog(random, true);
      restartAfresh();
      rig.settle();
      late += rig.metric("window-records-late");
      forgotten += rig.metric("window-records-forgotten");
      Set<String> rows = lines(rig.table.values().stream());
      Set<String> notified = notified("a");
      runWithFaults(random, seed);
      assertThat(lines(rig.table.values().stream())).as("seed %d", seed).isEqualTo(rows);
      assertThat(notified("a")).as("seed %d", seed).isEqualTo(notified);
    }
    assertThat(late).isPositive();
    assertThat(forgotten).isPositive();
  }

  private void fillLog(Random random, boolean wild) {
    rig.log.clear();
    int hitsInTen = 1 + random.nextInt(9);
    long time = Rig.NOON;
    while (rig.log.size() < 300) {
      while (random.nextInt(10) == 0) {
        rig.log.add(null);
      }
      time += random.nextInt(60) == 0 ? 500 : random.nextInt(15);
      if (wild && random.nextInt(25) == 0) {
        time += random.nextInt(-20_000_000, 20_000_000);
      }
      long own = time - random.nextInt(wild ? 4 * LATENESS : LATENESS + 1);
      if (random.nextInt(50) == 0) {
        own += 86_400_000L * rig.log.size();
      }
      var value = Map.of("hit", random.nextInt(10) < hitsInTen, "x", random.nextInt(6) / 10.0);
      rig.produce("k" + random.nextInt(4), value, own);
    }
  }

  private void restartAfresh() {
    rig.table.clear();
    rig.sent.clear();
    rig.writes.clear();
    rig.start(0);
  }

  /** Returns the furthest offset that a restart began to read from. */
  private long runWithFaults(Random random, int seed) {
    // Behind a backlog, marks lie far back. Only a task that keeps up resumes at the very edge.
    boolean keepsUp = random.nextBoolean();
    rig.queueLimit = keepsUp ? 1000 : 1 + random.nextInt(12);
    restartAfresh();
    List<String> marks = new ArrayList<>(List.of(rig.partition.mark()));
    List<Long> commits = new ArrayList<>(List.of(0L));
    int lifeStart = 0;
    long furthest = 0;
    for (int step = 0; step < 100; step++) {
      rig.now += random.nextInt(2000);
      rig.poll(1 + random.nextInt(20));
      if (keepsUp) {
        heal();
        rig.runJobs();
      }
      for (int jobs = random.nextInt(40); jobs > 0 && !rig.jobs.isEmpty(); jobs--) {
        rig.jobs.remove(random.nextInt(rig.jobs.size())).run();
      }
      marks.add(rig.partition.mark());
      commits.add(Math.min(rig.partition.firstPending(), rig.partition.position()));
      switch (random.nextInt(20)) {
        case 0 -> rig.tableFailure = Failure.tryLater("suspended");
        case 1 -> rig.replies.put("b", Reply.tryLater("down"));
        case 2, 3, 4 -> heal();
        case 5, 6, 7 -> {
          assertNothingWasSentTwice(lifeStart, seed);
          lifeStart = rig.sent.size();
          rig.start(stale(commits, random), stale(marks, random), stale(marks, random));
          furthest = Math.max(furthest, rig.partition.position());
        }
        default -> {}
      }
    }
    heal();
    for (int i = 0; i == 0 || rig.partition.firstPending() != Long.MAX_VALUE; i++) {
      assertThat(i).as("rounds to finish, seed %d", seed).isLessThan(1000);
      rig.now += 500;
      rig.settle();
    }
    assertNothingWasSentTwice(lifeStart, seed);
    assertThat(rig.metric("alerts-pending")).as("seed %d", seed).isZero();
    return furthest;
  }

  private void heal() {
    rig.tableFailure = null;
    rig.replies.clear();
  }

  private void assertNothingWasSentTwice(int from, int seed) {
    List<String> sent =
        rig.sent.stream().skip(from).map(one -> one.destination() + line(one.alert())).toList();
    assertThat(new HashSet<>(sent).size()).as("seed %d", seed).isEqualTo(sent.size());
  }

  private static <T> T stale(List<T> history, Random random) {
    int back =
        random.nextInt(random.nextInt(4) == 0 ? history.size() : Math.min(3, history.size()));
    return history.get(history.size() - 1 - back);
  }

  private Set<String> naive() {
    Set<String> alerts = new HashSet<>();
    List<SinkRecord> hits =
        rig.log.stream().filter(r -> r != null && field(r, "hit").equals(true)).toList();
    for (Spec spec : SPECS) {
      Set<String> buckets = new HashSet<>();
      for (SinkRecord record : hits) {
        List<Double> window =
            hits.stream()
                .filter(
                    r -> r.kafkaOffset() <= record.kafkaOffset() && r.key().equals(record.key()))
                .filter(r -> r.timestamp() <= record.timestamp())
                .filter(r -> r.timestamp() > record.timestamp() - spec.window())
                .map(r -> (Double) field(r, "x"))
                .toList();
        if (spec.holds().test(window)
            && (spec.quiet() == 0
                || buckets.add(record.key() + " " + record.timestamp() / spec.quiet()))) {
          String message = spec.window() == 0 ? spec.name() : figures(window);
          alerts.add(spec.name() + " " + record.kafkaOffset() + " " + message);
        }
      }
    }
    return alerts;
  }

  private static String figures(List<Double> window) {
    DoubleSummaryStatistics all = window.stream().mapToDouble(x -> x).summaryStatistics();
    return Stream.of(
            window.size(), sum(window), all.getMin(), all.getMax(), Set.copyOf(window).size())
        .map(n -> new BigDecimal(n.toString()).stripTrailingZeros().toPlainString())
        .reduce((a, b) -> a + " " + b)
        .orElseThrow();
  }

  private static BigDecimal sum(List<Double> window) {
    return window.stream().map(BigDecimal::valueOf).reduce(BigDecimal.ZERO, BigDecimal::add);
  }

  private static boolean isWide(List<Double> window) {
    double mean = sum(window).doubleValue() / window.size();
    double variance = window.stream().mapToDouble(x -> (x - mean) * (x - mean)).sum();
    return Math.sqrt(variance / window.size()) > mean + 0.001;
  }

  private static Object field(SinkRecord record, String name) {
    return ((Map<?, ?>) record.value()).get(name);
  }

  private Set<String> notified(String destination) {
    return lines(
        rig.sent.stream()
            .filter(one -> one.destination().equals(destination))
            .map(Rig.Sent::alert));
  }

  private static Set<String> lines(Stream<Alert> alerts) {
    return alerts.map(WindowPropertyTest::line).collect(toSet());
  }

  private static String line(Alert alert) {
    return alert.rule() + " " + alert.offset() + " " + alert.message();
  }
}
