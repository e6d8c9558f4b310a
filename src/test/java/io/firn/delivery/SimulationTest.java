package io.firn.delivery;

import java.io.OutputStream;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/**
 * The real delivery and layout code against models of Connect's loop, Snowflake and the journal.
 * {@code -Dfirn.seed=N} repeats one schedule with its log; {@code -Dfirn.schedules=N} runs more.
 */
class SimulationTest {
  @Test
  void everyRowAndMatchArrivesOnceWhateverFails() {
    List<Scenario> scenarios = new ArrayList<>();
    for (String buffer : List.of("1500", "1000000")) {
      Map<String, String> settings =
          Map.of("firn.buffer.bytes", buffer, "firn.stall.timeout.ms", "5000");
      scenarios.add(new Scenario(false, settings));
      scenarios.add(new Scenario(true, settings));
    }
    Integer only = Integer.getInteger("firn.seed");
    if (only != null) {
      run(scenarios, only);
      return;
    }
    PrintStream log = System.err;
    System.setErr(new PrintStream(OutputStream.nullOutputStream()));
    try {
      for (int seed = 0; seed < Integer.getInteger("firn.schedules", 3000); seed++) {
        run(scenarios, seed);
      }
    } finally {
      System.setErr(log);
    }
  }

  private static void run(List<Scenario> scenarios, int seed) {
    Scenario scenario = scenarios.get(seed % scenarios.size());
    Schedule.Rules rules = List.of(Schedule.Rules.values()).get(seed / scenarios.size() % 3);
    try {
      // Neighbouring seeds would start a Random off alike.
      new Schedule(scenario, rules, new Random(new SplittableRandom(seed).nextLong())).run();
    } catch (RuntimeException | AssertionError e) {
      throw new AssertionError(
          "-Dfirn.seed=%d (%s, rules %s): %s".formatted(seed, scenario, rules, e.getMessage()), e);
    }
  }
}
