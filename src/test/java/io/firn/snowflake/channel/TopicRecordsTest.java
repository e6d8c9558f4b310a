package io.firn.snowflake.channel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.common.Failure;
import io.firn.delivery.ChannelKey;
import io.firn.delivery.Channels;
import io.firn.row.TableName;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.account.Snowflake;
import io.firn.testing.Account;
import io.firn.tools.emulator.streaming.Fault;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What Snowflake keeps about a topic, apart from its tokens. */
class TopicRecordsTest {
  private static ChannelKey key(String table, int partition, int generation) {
    var renamed = new ChannelKey.Renamed("t", true);
    return new ChannelKey(new TableName(null, table), "t", partition, generation, renamed, false);
  }

  private static Snowflake connect(Account account, String service) {
    Map<String, String> settings = account.settings();
    settings.put("firn.service", service);
    return new Snowflake(SnowflakeSettings.of(settings), "sink");
  }

  @Test
  void anIdentityOutlivesASwitchOfServiceButNotANewGeneration() {
    try (Account account = Account.create()) {
      account.execute("CREATE TABLE a (n NUMBER)");
      account.execute("CREATE TABLE b (n NUMBER)");
      try (Snowflake classic = connect(account, "classic")) {
        classic.channels().recordIdentity(key("A", 0, 0), "id-1");
      }
      try (Snowflake other = connect(account, "high_performance")) {
        Channels channels = other.channels();
        assertThat(channels.recordedIdentities(key("A", 3, 0), false)).containsExactly("id-1");
        assertThat(channels.recordedIdentities(key("A", 0, 1), false)).isEmpty();
        assertThat(channels.recordedIdentities(key("B", 0, 0), false)).isEmpty();
        assertThat(channels.recordedIdentities(key("B", 0, 0), true)).containsExactly("id-1");
      }
    }
  }

  @Test
  void rowsWithNoTokenAreFoundAndATableThatCannotTellStopsNothing() throws Exception {
    try (Account account = Account.isolated();
        Snowflake snowflake = connect(account, "classic")) {
      account.execute("CREATE TABLE a (record_metadata VARIANT)");
      account.execute("CREATE TABLE b (n NUMBER)");
      for (String row : new String[] {"t,0,9", "t,0,10", "t,1,4", "u,2,99"}) {
        account.execute(
            "INSERT INTO a SELECT PARSE_JSON('{\"topic\":\"%s\",\"partition\":%s,\"offset\":%s}')"
                .formatted((Object[]) row.split(",", -1)));
      }
      Channels channels = snowflake.channels();
      channels.open(key("A", 1, 0), "4").close();
      var other = new ChannelKey.Renamed("t_eu", true);
      channels
          .open(new ChannelKey(new TableName(null, "A"), "t_eu", 0, 0, other, false), "7")
          .close();
      account.emulator().inject(Fault.http(400).on(Fault.Call.SQL).matching("GROUP BY"));
      assertThatThrownBy(() -> channels.lastOffsetWithoutToken(key("A", 0, 0)))
          .isInstanceOf(Failure.class)
          .hasMessageContaining("set its group's offsets");
      account.emulator().inject(Fault.HEAL);
      assertThat(channels.lastOffsetWithoutToken(key("A", 0, 0))).isEqualTo(10);
      assertThat(channels.lastOffsetWithoutToken(key("A", 1, 1))).isEqualTo(-1);
      assertThat(channels.lastOffsetWithoutToken(key("A", 2, 0))).isEqualTo(-1);
      assertThat(channels.lastOffsetWithoutToken(key("B", 0, 0))).isEqualTo(-1);
    }
  }
}
