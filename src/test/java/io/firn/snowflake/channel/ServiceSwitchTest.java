package io.firn.snowflake.channel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.connect.FirnSinkTask;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.testing.Account;
import io.firn.testing.ConnectLoop;
import io.firn.testing.Log;
import java.math.BigDecimal;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The real task changes service while rows are in flight. */
class ServiceSwitchTest {
  @AutoClose private final Account account = Account.isolated();
  private final Log log = new Log().create("events", 3);
  private int produced;

  @Test
  void noRowIsLostOrRepeated() throws Exception {
    try (ConnectLoop old = start("classic")) {
      produce(300);
      old.drain();
      produce(300);
      old.runUntil(() -> account.count("events") == 600);
      produce(300);
      old.step();
      old.lose(log.partitions());
    }

    // Only the tokens say where to go on.
    log.group.clear();
    try (ConnectLoop next = start("high_performance")) {
      next.runUntil(
          () -> {
            produce(produced < 1500 ? 100 : 0);
            return account.count("events") >= 1500;
          });
      next.drain();
    }

    produce(30);
    try (ConnectLoop back = start("classic")) {
      assertThatThrownBy(back::drain).hasMessageContaining("moved to the high-performance service");
    }
    assertThat(numbers("events")).isEqualTo(IntStream.range(0, 1500).boxed().toList());
  }

  private ConnectLoop start(String service) {
    Map<String, String> config = new HashMap<>(account.settings());
    config.put("name", "sink");
    config.put("topics", "events");
    config.put(SnowflakeSettings.SERVICE, service);
    config.put(SnowflakeSettings.CLIENT_LAG, "1");
    return new ConnectLoop(log, new FirnSinkTask(), config).start();
  }

  private void produce(int records) {
    for (int end = produced + records; produced < end; produced++) {
      log.append("events", produced % 3, null, Map.of("n", produced));
    }
  }

  private List<Integer> numbers(String table) {
    return account
        .query("SELECT record_content:n::NUMBER AS n FROM " + table + " ORDER BY n")
        .stream()
        .map(row -> ((BigDecimal) row.get("N")).intValue())
        .toList();
  }
}
