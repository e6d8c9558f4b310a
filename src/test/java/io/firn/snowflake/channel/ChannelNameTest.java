package io.firn.snowflake.channel;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.delivery.ChannelKey;
import io.firn.row.Names;
import io.firn.row.TableName;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Users' positions are stored under these names. A failure here means that they would be lost. */
class ChannelNameTest {
  @Test
  void namesAreThoseOfSnowflakesConnector() {
    ChannelKey key = key("db.Orders-1", 7, 0);
    assertThat(ChannelName.plain(key.topic()).of(key)).isEqualTo("db.Orders-1_7");
    assertThat(ChannelName.prefixed("snowflake-sink", key.topic()).of(key))
        .isEqualTo("snowflake_sink_1996731346_db.Orders-1_7");
    assertThat(ChannelName.highPerformance("snowflake-sink", key.topic()).of(key))
        .isEqualTo("SNOWFLAKE_SINK_1996731346_db.Orders-1_7");
  }

  @Test
  void firnsOwnNamesStayAsTheyAre() {
    ChannelName name = ChannelName.plain("orders");
    assertThat(name.of(key("orders", 7, 2))).isEqualTo("orders_7_GEN2");
    assertThat(name.of(key("orders", 7, 0).asBookmark())).isEqualTo("orders_7_BOOKMARK");
    assertThat(name.of(key("orders", 7, 2).asBookmark())).isEqualTo("orders_7_GEN2_BOOKMARK");
    assertThat(name.ownershipChannel(key("orders", 7, 0), "sink"))
        .isEqualTo("FIRN_TOPIC_A46A81EC9ECC_T1C168ADB00D2_C1978BAF2C153");
  }

  @Test
  void noTopicCanImitateAnothersSuffix() {
    List<String> names = new ArrayList<>();
    for (String topic : List.of("t", "t_1", "t_1_gen1", "t_1_gen", "t_1_bookmark", "t_gen1")) {
      for (int number = 0; number < 4; number++) {
        ChannelKey key = key(topic, number / 2, number % 2);
        names.add(Names.fold(ChannelName.plain(topic).of(key)));
        names.add(Names.fold(ChannelName.plain(topic).of(key.asBookmark())));
      }
    }
    assertThat(names).doesNotHaveDuplicates();
  }

  private static ChannelKey key(String topic, int partition, int generation) {
    return new ChannelKey(
        new TableName(null, "T"),
        topic,
        partition,
        generation,
        new ChannelKey.Renamed(topic, true),
        false);
  }
}
