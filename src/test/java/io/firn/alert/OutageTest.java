package io.firn.alert;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.connect.FirnSinkTask;
import io.firn.testing.Account;
import io.firn.testing.Cluster;
import io.firn.testing.ConnectLoop;
import io.firn.testing.Log;
import io.firn.tools.emulator.streaming.Fault;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;

class OutageTest {
  private final Log log = new Log().create("events", 1);

  @Test
  void rowsAndNotificationsOutliveTheWarehouseAndAlertsFollowAfterARestart() throws Exception {
    try (Account account = Account.isolated();
        StandIns standIns = new StandIns()) {
      Map<String, String> config = Cluster.config(account, "outage", "events");
      config.putAll(standIns.settings());
      config.putAll(Rig.config("r.when=int(value) >= 8\nr.notify=siem").originalsStrings());
      config.put("firn.task.id", "0");
      for (int digit = 0; digit < 100; digit++) {
        log.append("events", 0, null, Integer.toString(digit % 10));
      }
      account.emulator().inject(Fault.of(Fault.Kind.SUSPEND_WAREHOUSE));
      try (ConnectLoop loop = start(config)) {
        loop.runUntil(() -> standIns.webhook.size() == 20 && log.group.containsValue(8L));
      }
      account.emulator().inject(Fault.HEAL);
      assertThat(account.count("EVENTS")).isEqualTo(100);
      assertThat(account.count("ALERTS")).isZero();

      try (ConnectLoop loop = start(config)) {
        loop.drain();
      }
      assertThat(account.count("EVENTS")).isEqualTo(100);
      assertThat(account.count("ALERTS")).isEqualTo(20);
      assertThat(standIns.webhook).hasSize(20);
    }
  }

  private ConnectLoop start(Map<String, String> config) {
    RaiseAlerts<SinkRecord> smt = new RaiseAlerts<>();
    smt.configure(Rig.config(config).originalsWithPrefix("transforms.alerts."));
    ConnectLoop loop = new ConnectLoop(log, new FirnSinkTask(), config);
    loop.transform = smt::apply;
    return loop.start();
  }
}
