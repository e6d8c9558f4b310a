package io.firn.faults;

import static io.firn.faults.Trial.ASSIGNOR;
import static io.firn.faults.Trial.COOPERATIVE;
import static io.firn.faults.Trial.EAGER;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Runs under {@code -Psoak}, until it has had both its records and its faults. */
@Tag("soak")
class SoakIT {
  private static final int RECORDS = Integer.getInteger("firn.soak.records", 1_000_000);
  private static final int FAULTS = Integer.getInteger("firn.soak.faults", 100);
  private static final int PER_SECOND = Integer.getInteger("firn.soak.rate", 1500);
  private static final long SEED = Long.getLong("firn.soak.seed", System.currentTimeMillis());

  @Test
  void losesAndDoublesNothingOnEitherService() throws Exception {
    Random random = new Random(SEED);
    long start = System.nanoTime();
    System.out.println("Soak with -Dfirn.soak.seed=" + SEED);
    try (Havoc havoc = new Havoc();
        Trial trial = havoc.trial(PER_SECOND * 8, Trial.BOTH)) {
      Map<String, Havoc.Blow> blows = new LinkedHashMap<>(havoc.snowflakeFaults());
      blows.putAll(havoc.operatorActs(random));
      blows.put("worker killed", havoc::killWorker);
      blows.put("worker frozen", havoc::freezeWorker);
      blows.put("worker restarted", havoc::restartWorker);
      blows.put("task restarted", havoc::restartTask);
      blows.put("emulator killed", havoc::killEmulator);
      blows.put("connectors restarted with the other assignor", SoakIT::switchAssignor);
      trial.configure(Map.of(ASSIGNOR, EAGER, "firn.stall.timeout.ms", "5000")).load(PER_SECOND);
      trial.awaitCaughtUp();

      List<String> round = new ArrayList<>();
      int faults = 0;
      while (faults < FAULTS || trial.sent() < RECORDS) {
        if (round.isEmpty()) {
          round.addAll(blows.keySet());
          Collections.shuffle(round, random);
        }
        String name = round.remove(0);
        System.out.printf(
            "%4d s, %,d records, fault %d: %s%n", seconds(start), trial.sent(), ++faults, name);
        blows.get(name).strike(trial);
        // Otherwise the next fault strikes the recovery from this one.
        if (random.nextBoolean()) {
          trial.awaitCaughtUp();
        }
      }
      trial.verify();
      for (Trial.Sink sink : trial.sinks) {
        System.out.printf(
            "On %s: %,d rows and %,d alerts through %d faults in %d s, each exactly once%n",
            sink.config().get("firn.service"),
            trial.rows(sink),
            sink.account().count("alerts"),
            faults,
            seconds(start));
      }
    }
  }

  /** A group cannot hold both kinds of member, so all leave first. */
  private static void switchAssignor(Trial trial) {
    boolean eager = trial.sinks.get(0).config().get(ASSIGNOR).equals(EAGER);
    trial.sinks.forEach(sink -> trial.connector(sink).stop());
    trial.configure(Map.of(ASSIGNOR, eager ? COOPERATIVE : EAGER));
    for (Trial.Sink sink : trial.sinks) {
      trial.connector(sink).call("PUT", "/resume", null).ok();
      trial.connector(sink).awaitRunning(2);
    }
  }

  private static long seconds(long start) {
    return (System.nanoTime() - start) / 1_000_000_000;
  }
}
