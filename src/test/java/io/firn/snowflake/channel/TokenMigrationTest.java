package io.firn.snowflake.channel;

import static io.firn.snowflake.Client.TABLE;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.delivery.ChannelKey;
import io.firn.snowflake.MigrationSettings;
import io.firn.snowflake.MigrationSettings.Migration;
import io.firn.snowflake.SnowflakeSettings.Service;
import io.firn.snowflake.channel.ChannelOwnership.Owner;
import io.firn.snowflake.channel.TokenMigration.Decision;
import io.firn.snowflake.channel.TokenMigration.NameMatch;
import io.firn.snowflake.channel.TokenMigration.Predecessor;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TokenMigrationTest {
  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          # Owner,           OWN,     CERTAIN, AMBIGUOUS, EXCLUDED, any name under migration=skip
          NOBODY,            INHERIT, INHERIT, ASK_USER,  IGNORE,   IGNORE
          THIS_CONNECTOR,    INHERIT, INHERIT, INHERIT,   INHERIT,  INHERIT
          SHARED,            INHERIT, INHERIT, INHERIT,   INHERIT,  INHERIT
          ANOTHER_CONNECTOR, INHERIT, IGNORE,  IGNORE,    IGNORE,   IGNORE
          SECOND_CONNECTOR,  IGNORE,  IGNORE,  IGNORE,    IGNORE,   IGNORE
          ANOTHER_TOPIC,     IGNORE,  IGNORE,  IGNORE,    IGNORE,   IGNORE
          """)
  void theOwnerAndTheNameDecide(
      Owner owner,
      Decision own,
      Decision certain,
      Decision ambiguous,
      Decision excluded,
      Decision skipped) {
    List<Decision> row = List.of(own, certain, ambiguous, excluded);
    assertThat(decisions(Service.HIGH_PERFORMANCE, Migration.BEST_EFFORT, owner)).isEqualTo(row);
    assertThat(decisions(Service.HIGH_PERFORMANCE, Migration.STRICT, owner)).isEqualTo(row);
    assertThat(decisions(Service.HIGH_PERFORMANCE, Migration.SKIP, owner)).containsOnly(skipped);
    // The setting is about a change of service, and not about the two classic names.
    assertThat(decisions(Service.CLASSIC, Migration.SKIP, owner)).isEqualTo(row);
  }

  @ParameterizedTest
  @CsvSource(
      textBlock =
          """
          # Service, prefixed, topic t after the transforms, generation, predecessors in order
          CLASSIC,          false, t,   0, sink_t=CERTAIN
          CLASSIC,          true,  t,   0, t=AMBIGUOUS
          CLASSIC,          false, T,   0, sink_t=CERTAIN
          CLASSIC,          false, one, 0, sink_t=CERTAIN one=CERTAIN sink_one=CERTAIN
          CLASSIC,          false, all, 0, sink_t=CERTAIN all=AMBIGUOUS sink_all=AMBIGUOUS
          CLASSIC,          false, one, 1, sink_t=CERTAIN
          HIGH_PERFORMANCE, false, t,   0, t=OWN sink_t=CERTAIN
          HIGH_PERFORMANCE, true,  t,   0, sink_t=OWN t=AMBIGUOUS
          HIGH_PERFORMANCE, false, one, 0, SINK_one=CERTAIN t=OWN sink_t=CERTAIN one=CERTAIN sink_one=CERTAIN
          """)
  void predecessorsComeLatestFirst(
      Service service, boolean prefixed, String renamed, int generation, String expected) {
    ChannelKey.Renamed after = new ChannelKey.Renamed(renamed, !renamed.equals("all"));
    ChannelKey key = new ChannelKey(TABLE, "t", 0, generation, after, false);
    assertThat(migration(service, prefixed, Migration.BEST_EFFORT).predecessors(key))
        .extracting(each -> each.name().stem() + "=" + each.match())
        .containsExactly(expected.split(" ", -1));
  }

  private static List<Decision> decisions(Service service, Migration mode, Owner owner) {
    return Arrays.stream(NameMatch.values())
        .map(match -> new Predecessor(ChannelName.plain("t"), match))
        .map(predecessor -> migration(service, false, mode).decide(predecessor, owner))
        .toList();
  }

  private static TokenMigration migration(Service service, boolean prefixed, Migration mode) {
    return new TokenMigration(
        service, new MigrationSettings(prefixed, true, mode, Map.of(), ""), "sink");
  }
}
