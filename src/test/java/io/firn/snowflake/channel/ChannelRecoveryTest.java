package io.firn.snowflake.channel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.connect.FirnSinkTask;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.testing.Account;
import io.firn.testing.ConnectLoop;
import io.firn.testing.Log;
import io.firn.tools.emulator.streaming.Fault;
import io.firn.tools.emulator.streaming.Fault.Call;
import io.firn.tools.emulator.streaming.Fault.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/** The real task, SDK and driver meet each fault. The cases mostly wait, so they run together. */
class ChannelRecoveryTest {
  private static final long STALL_MILLIS = 4000;

  @AutoClose private final Account shared = Account.isolated();

  @AutoClose("shutdownNow")
  private final ExecutorService threads = Executors.newFixedThreadPool(12);

  private interface Scenario {
    void play(Run run) throws Exception;
  }

  /** Faults that strike one table only. */
  private static Map<String, Scenario> localFaults() {
    Map<String, Scenario> all = new LinkedHashMap<>();
    all.put("an invalidated channel", run -> run.survives(Fault.of(Kind.INVALIDATE)));
    all.put("a stolen channel", run -> run.survives(Fault.of(Kind.STEAL)));
    all.put("a lost answer", run -> run.survives(Fault.of(Kind.LOSE_ANSWER).on(Call.APPEND)));
    all.put("a lost request", run -> run.survives(Fault.of(Kind.LOSE_REQUEST).on(Call.APPEND)));
    for (int status : List.of(400, 429, 503)) {
      all.put("HTTP " + status, run -> run.survives(Fault.http(status).on(Call.APPEND)));
    }
    all.put(
        "failed opens and status calls",
        run -> {
          run.inject(Fault.http(400).on(Call.OPEN).matching(run.topic).times(2));
          run.inject(Fault.http(400).on(Call.STATUS).matching(run.topic).times(2));
          run.survives(Fault.of(Kind.INVALIDATE));
        });
    all.put(
        "outside DDL",
        run -> {
          run.produce("n");
          run.loop.step();
          run.account.execute("ALTER TABLE " + run.topic + " ADD COLUMN by_hand DATE");
          run.produce("n");
          run.storesEachRecordOnce(0);
        });
    all.put(
        "a replaced table",
        run -> {
          int lostWithTheTable = run.produced;
          run.account.execute(
              "CREATE OR REPLACE TABLE " + run.topic + " (record_metadata VARIANT, n NUMBER)");
          run.produce("n");
          run.storesEachRecordOnce(lostWithTheTable);
        });
    all.put(
        "a revoked grant",
        run -> run.failsWith(Fault.of(Kind.REVOKE_GRANT).matching(run.topic), "GRANT INSERT ON"));
    return all;
  }

  /** Faults that strike the whole account, one after another. */
  private static void accountFaults(Run run) throws Exception {
    run.inject(Fault.of(Kind.EXPIRE_LOGINS));
    run.account.emulator().sessions().forget();
    run.account.reconnect();
    run.produce("needs_an_alter");
    run.storesEachRecordOnce(0);

    run.inject(Fault.of(Kind.HOLD_COMMITS));
    long opens = run.opens();
    run.produce("n");
    run.loop.runUntil(() -> run.opens() > opens);
    run.inject(Fault.HEAL);
    run.storesEachRecordOnce(0);

    run.failsWith(Fault.of(Kind.REVOKE_KEY), "RSA_PUBLIC_KEY_FP");
  }

  @TestFactory
  List<DynamicTest> everyFaultEndsInEachRecordOnceOrInItsCause() {
    List<DynamicTest> tests = new ArrayList<>();
    for (String service : List.of("classic", "high_performance")) {
      Future<?> whole =
          threads.submit(
              () -> {
                try (Account own = Account.isolated()) {
                  return play(ChannelRecoveryTest::accountFaults, own, service, "events");
                }
              });
      tests.add(
          DynamicTest.dynamicTest(
              service + ": an expired login, a stall, a revoked key", whole::get));
      localFaults()
          .forEach(
              (name, scenario) -> {
                String topic = "case" + tests.size() + "_events";
                Future<?> played = threads.submit(() -> play(scenario, shared, service, topic));
                tests.add(DynamicTest.dynamicTest(service + ": " + name, played::get));
              });
    }
    return tests;
  }

  private static Run play(Scenario scenario, Account account, String service, String topic)
      throws Exception {
    Run run = new Run(account, service, topic);
    try (ConnectLoop loop = run.loop.start()) {
      run.produce("n");
      loop.drain();
      scenario.play(run);
    }
    return run;
  }

  private static final class Run {
    final Account account;
    final String topic;
    final Log log = new Log();
    final ConnectLoop loop;
    int produced;

    Run(Account account, String service, String topic) {
      this.account = account;
      this.topic = topic;
      Map<String, String> config = account.settings();
      config.put("name", topic);
      config.put("topics", topic);
      config.put("snowflake.enable.schematization", "true");
      config.put("firn.stall.timeout.ms", Long.toString(STALL_MILLIS));
      config.put(SnowflakeSettings.SERVICE, service);
      config.put(SnowflakeSettings.CLIENT_LAG, "1");
      loop = new ConnectLoop(log.create(topic, 2), new FirnSinkTask(), config);
    }

    void produce(String field) {
      for (int end = produced + 20; produced < end; produced++) {
        Map<String, Object> value = new LinkedHashMap<>(Map.of("n", produced));
        value.put(field, produced);
        log.append(topic, produced % 2, null, value);
      }
    }

    void inject(Fault fault) throws Exception {
      account.emulator().inject(fault);
    }

    void survives(Fault fault) throws Exception {
      inject(fault.matching(topic).times(1));
      produce("n");
      storesEachRecordOnce(0);
    }

    void failsWith(Fault fault, String cause) throws Exception {
      inject(fault);
      produce("n");
      assertThatThrownBy(loop::drain).hasMessageContaining(cause);
    }

    void storesEachRecordOnce(int from) {
      loop.drain();
      assertThat(account.query("SELECT n FROM " + topic + " ORDER BY n"))
          .map(row -> ((BigDecimal) row.get("N")).intValue())
          .isEqualTo(IntStream.range(from, produced).boxed().toList());
    }

    long opens() {
      Object sequencer =
          account.query("SHOW CHANNELS LIKE '%" + topic + "_0'").get(0).get("client_sequencer");
      return Long.parseLong(sequencer.toString());
    }
  }
}
