package io.firn.snowflake.sql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.alert.AlertSettings;
import io.firn.alert.journal.Alert;
import io.firn.common.Failure;
import io.firn.row.ExactJson;
import io.firn.snowflake.Snowflake;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.testing.Account;
import io.firn.tools.emulator.streaming.Fault;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class JdbcAlertStoreTest {
  private static final String HOSTILE = "'); drop table alerts; -- \\ ? é😀";
  private static final Instant AT = Instant.parse("2026-03-01T10:00:00.123456Z");

  private final List<Snowflake> opened = new ArrayList<>();
  private Account account;

  @AfterEach
  void close() {
    opened.forEach(Snowflake::close);
    account.close();
  }

  @Test
  @Tag("behaviour")
  void tasksThatRaceWithTheSameAlertsStoreEachOnceAndUnchanged() {
    account = Account.create();
    List<Alert> alerts = IntStream.range(0, 900).mapToObj(JdbcAlertStoreTest::alert).toList();
    List<JdbcAlertStore> tasks = List.of(store("\"My alerts\""), store("\"My alerts\""));
    Runnable first = () -> prepareAndWrite(tasks.get(0), alerts);
    CompletableFuture<Void> racing = CompletableFuture.runAsync(first);
    prepareAndWrite(tasks.get(1), alerts.subList(0, 50));
    racing.join();

    assertThat(account.count("\"My alerts\"")).isEqualTo(900);
    Map<String, Object> row =
        account.query("SELECT * FROM \"My alerts\" WHERE alert_id = 'id7'").get(0);
    assertThat(row)
        .containsEntry("MESSAGE", HOSTILE)
        .containsEntry("KAFKA_OFFSET", BigDecimal.valueOf(Long.MAX_VALUE - 7))
        .containsEntry("CONTEXT", null);
    assertThat(OffsetDateTime.parse(row.get("EVENT_TIME").toString()).toInstant()).isEqualTo(AT);
    assertThat(row.get("RECORD_KEY")).hasToString("\"42\"");
    assertThat(row.get("RECORD_CONTENT")).hasToString("{\"n\":18446744073709551617}");
  }

  @Test
  @Tag("behaviour")
  void theTableHasNoErrorLoggingThatCouldSwallowAnAlert() {
    account = Account.create();
    store("alerts", "high_performance").prepare();
    assertThat(account.query("SHOW TABLES LIKE 'alerts'").get(0))
        .containsEntry("error_logging", "OFF");
  }

  @Test
  @Tag("behaviour")
  void aTableOfAnotherShapeIsRefusedAndADroppedOneIsMadeAgain() {
    account = Account.create();
    account.execute("CREATE TABLE alerts (record_metadata VARIANT, record_content VARIANT)");
    JdbcAlertStore store = store("alerts");
    assertFails(store::prepare, Failure.Kind.FATAL, "Set firn.alerts.table");

    account.execute("DROP TABLE alerts");
    assertFails(() -> store.write(List.of(alert(1))), Failure.Kind.TRY_LATER, "ALERTS");
    store.prepare();
    account.execute("ALTER TABLE alerts ADD COLUMN handled_by VARCHAR");
    prepareAndWrite(store, List.of(alert(1)));
    account.execute("ALTER TABLE alerts DROP COLUMN severity");
    assertFails(() -> store.write(List.of(alert(2))), Failure.Kind.FATAL, "lacks: SEVERITY");
  }

  @Test
  @Tag("behaviour")
  void aQueryBindsItsParametersAndStopsAtTheRowCap() {
    account = Account.create();
    account.execute("CREATE TABLE users (id NUMBER, tags VARIANT)");
    account.execute(
        "INSERT INTO users SELECT column1, PARSE_JSON('[1]') FROM VALUES (1), (2), (3), (4)");
    var rows =
        store("alerts")
            .query(
                "SELECT id, tags, ? AS said, ? AS nothing FROM users WHERE id > ? AND ? ORDER BY id",
                Arrays.asList(HOSTILE, null, new BigDecimal("1.5"), true),
                2,
                Duration.ofMinutes(1));
    assertThat(rows).extracting(row -> row.get("ID").toString()).containsExactly("2", "3");
    assertThat(rows.get(0)).containsEntry("SAID", HOSTILE).containsEntry("NOTHING", null);
    assertThat(ExactJson.write(rows.get(0).get("TAGS"))).isEqualTo("[1]");
  }

  @Test
  void aStoppedWarehouseIsWaitedForAndALostGrantIsNot() throws Exception {
    account = Account.isolated();
    JdbcAlertStore store = store("alerts");
    account.emulator().inject(Fault.of(Fault.Kind.SUSPEND_WAREHOUSE));
    store.prepare();
    assertFails(
        () -> store.write(List.of(alert(1))), Failure.Kind.TRY_LATER, "firn.alerts.warehouse");

    account.emulator().inject(Fault.HEAL);
    account.emulator().sessions().forget();
    store.write(List.of(alert(1)));
    account.reconnect();
    assertThat(account.count("alerts")).isEqualTo(1);

    account.emulator().inject(Fault.of(Fault.Kind.REVOKE_GRANT));
    assertFails(() -> prepareAndWrite(store, List.of(alert(2))), Failure.Kind.FATAL, "GRANT");
  }

  private static void prepareAndWrite(JdbcAlertStore store, List<Alert> alerts) {
    store.prepare();
    store.write(alerts);
  }

  private static void assertFails(Runnable action, Failure.Kind kind, String words) {
    assertThatThrownBy(action::run)
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(Failure.class, e -> assertThat(e.kind()).isEqualTo(kind));
  }

  private JdbcAlertStore store(String table) {
    return store(table, "classic");
  }

  private JdbcAlertStore store(String table, String service) {
    Map<String, String> settings = account.settings();
    settings.put(SnowflakeSettings.SERVICE, service);
    ConfigDef definition = new ConfigDef();
    AlertSettings.define(definition);
    var config = new AbstractConfig(definition, Map.of(AlertSettings.TABLE, table), false);
    Snowflake snowflake = new Snowflake(SnowflakeSettings.of(settings), "c");
    opened.add(snowflake);
    return new JdbcAlertStore(snowflake, new AlertSettings(config));
  }

  private static Alert alert(int n) {
    String content = "{\"n\":18446744073709551617}";
    return new Alert(
        "id" + n,
        "c",
        "r",
        "info",
        HOSTILE,
        n % 2 == 0 ? null : AT,
        AT,
        "t",
        0,
        Long.MAX_VALUE - n,
        "\"42\"",
        content,
        null,
        "{}");
  }
}
