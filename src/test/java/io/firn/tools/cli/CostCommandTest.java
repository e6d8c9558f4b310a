package io.firn.tools.cli;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.testing.Account;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CostCommandTest {
  private static final String USAGE = "INSERT INTO snowflake.account_usage.";
  private static final String RECENT = "DATEADD(day, -1, DATE_TRUNC(hour, CURRENT_TIMESTAMP()))";
  private static final String OLD = "DATEADD(day, -8, CURRENT_TIMESTAMP())";

  @TempDir static Path folder;
  private static Account account;

  @BeforeAll
  static void fillTheViews() {
    account = Account.isolated();
    // Two workers' clients, each busy for an hour with two events a second.
    account.execute(
        USAGE
            + "snowpipe_streaming_client_history (client_name, snowflake_provided_id, event_timestamp)"
            + " SELECT 'FIRN_orders', column1, DATEADD(ms, n * 500, "
            + RECENT
            + ")"
            + " FROM (SELECT SEQ4() n FROM TABLE(GENERATOR(ROWCOUNT => 7200))), VALUES ('w1'), ('w2')");
    fill(
        "snowpipe_streaming_file_migration_history (start_time, database_name, schema_name, table_name, credits_used)",
        "'D', 'S', 'ORDERS', 0.1",
        "'D', 'S', 'ORDERS', 0.2");
    account.execute(
        USAGE
            + "pipes (pipe_id, pipe_name, pipe_catalog, pipe_schema) VALUES (7, 'CLICKS-STREAMING', 'D', 'S')");
    fill(
        "metering_history (start_time, service_type, entity_id, name, credits_used)",
        "'SNOWPIPE_STREAMING', 7, 'CLICKS-STREAMING', 1.5",
        "'SNOWPIPE_STREAMING', 7, 'ORDERS', 0.3",
        "'PIPE', 7, 'CLICKS-STREAMING', 100");
    fill(
        "warehouse_metering_history (start_time, warehouse_name, credits_used)",
        "'FIRN_WH', 2",
        "'PAGER', 4",
        "'REPORTS', 100");
    fill(
        "query_attribution_history (start_time, warehouse_name, query_tag, credits_attributed_compute)",
        "'PAGER', 'firn:orders:alerts', 0.25",
        "'REPORTS', 'firn:firn:command', 100");
  }

  @AfterAll
  static void close() {
    account.close();
  }

  @Test
  void creditsAreShownPerClientTablePipeAndWarehouseAndCountedOnce() throws IOException {
    assertThat(cost(account.settings()).out().replaceAll(" +", " ").lines().skip(2))
        .containsExactly(
            "client FIRN_orders 0.020000000",
            "table D.S.ORDERS 0.300000000",
            "pipe D.S.CLICKS-STREAMING 1.500000000",
            "warehouse PAGER 4.000000000",
            "warehouse FIRN_WH 2.000000000",
            "of which alerts firn:orders:alerts 0.250000000",
            "total 7.820000000");
  }

  @Test
  void sinceSetsHowFarBackToLook() throws IOException {
    assertThat(cost(account.settings(), "--since=2w").out()).containsPattern("total +15.620000000");
    assertThat(
            cost(account.settings(), "--since=2h", "--format=json")
                .json()
                .get("CREDITS")
                .asDouble())
        .isZero();
    assertThat(cost(account.settings(), "--since=7").err())
        .contains("--since takes hours, days or weeks");
  }

  @Test
  void aRoleThatCannotReadTheViewsIsToldTheGrantThatCuresIt() throws IOException {
    for (String sql :
        List.of(
            "CREATE ROLE plain",
            "GRANT ROLE plain TO USER firn",
            "GRANT USAGE ON WAREHOUSE firn_wh TO ROLE plain")) {
      account.emulator().admin(sql);
    }
    Map<String, String> settings = account.settings();
    settings.put("snowflake.role.name", "plain");
    Outcome refused = cost(settings);
    assertThat(refused.status()).isEqualTo(1);

    account.emulator().admin(refused.err().substring(refused.err().indexOf("GRANT")));
    assertThat(cost(settings).out()).contains("7.82");
  }

  /** Adds each row twice: a day ago and eight days ago. */
  private static void fill(String view, String... rows) {
    for (String time : List.of(RECENT, OLD)) {
      account.execute(
          USAGE
              + view
              + " VALUES "
              + Stream.of(rows).map(row -> "(" + time + ", " + row + ")").collect(joining(", ")));
    }
  }

  private static Outcome cost(Map<String, String> settings, String... options) throws IOException {
    return Outcome.of(
        Stream.concat(
                Stream.of("cost", "--config", Outcome.config(settings, folder)), Stream.of(options))
            .toArray(String[]::new));
  }
}
