package io.firn.row;

import static io.firn.row.RowSettings.TOPIC_MAP;
import static io.firn.row.Rows.problems;
import static io.firn.row.Rows.settings;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.common.Failure;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TableNamingTest {
  @ParameterizedTest
  @CsvSource({
    "orders, ORDERS",
    "streaming-demo, STREAMING_DEMO_1862464622",
    "dbserver1.inventory.customers, DBSERVER1_INVENTORY_CUSTOMERS_2039252581",
    "2024-events, _2024_EVENTS_250923386",
    "a, A_97",
    "-x, __X_1515"
  })
  void anUnmappedTopicGetsTheOfficialConnectorsName(String topic, String table) {
    assertThat(settings().tableFor(topic)).isEqualTo(new TableName(null, table));
  }

  @Test
  void namesFoldAlikeInEveryLocale() {
    Locale usual = Locale.getDefault();
    Locale.setDefault(Locale.forLanguageTag("tr"));
    try {
      assertThat(settings().tableFor("items").name()).isEqualTo("ITEMS");
      assertThat(settings().soughtColumn("id")).isEqualTo("ID");
    } finally {
      Locale.setDefault(usual);
    }
  }

  @Test
  void withoutSanitizationTheTopicIsTheName() {
    assertThat(settings(RowSettings.SANITIZE_TABLES + "=false").tableFor("my.orders"))
        .isEqualTo(new TableName(null, "my.orders"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          user:kafka_user_data           ; user     ;     ; KAFKA_USER_DATA
          a : one , b : two,             ; b        ;     ; TWO
          a:one,\u00a0b:two\u00a0           ; b        ;     ; TWO
          .*:rest,log.*:logs,login:auth  ; login    ;     ; AUTH
          .*:rest,log.*:logs,login:auth  ; logout   ;     ; LOGS
          .*:rest,log.*:logs,login:auth  ; other    ;     ; REST
          a.*:first,.*z:second           ; az       ;     ; FIRST
          db\\.(\\w+)\\.(\\w+):$1.$2     ; db.s.t   ; S   ; T
          raw_(?<n>.*):t_${n}            ; raw_a.b  ;     ; T_A.B
          (x)?(y):t$1$2                  ; y        ;     ; TY
          orders:t$1                     ; orders   ;     ; T$1
          "a{1,2}":"My: table"           ; aa       ;     ; My: table
          orders:raw."Orders"            ; orders   ; RAW ; Orders
          """)
  void theMapChoosesTheTable(String map, String topic, String schema, String table) {
    assertThat(settings(TOPIC_MAP + "=" + map).tableFor(topic))
        .isEqualTo(new TableName(schema, table));
  }

  @Test
  void aV4MapKeepsItsMeaning() {
    String map = TOPIC_MAP + "=a:x.y,b:\"S\".t,(c):t$1";
    RowSettings v4 = settings("firn.dialect=v4", map);

    assertThat(v4.tableFor("a")).isEqualTo(new TableName(null, "X.Y"));
    assertThat(v4.tableFor("b")).isEqualTo(new TableName("S", "T"));
    assertThat(v4.tableFor("c").name()).isEqualTo("T$1");
    assertThat(
            settings("firn.dialect=v4", map, RowSettings.TOPIC_MAP_GROUPS + "=true").tableFor("c"))
        .isEqualTo(new TableName(null, "TC"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          orders           ; topic:table
          a:one b:two      ; topic:table
          a:"one           ; topic:table
          a:one,a:two      ; two entries
          *:all            ; write .*
          a:db.schema.t    ; schema.table
          a:“one”          ; double quotes
          (a):${name}      ; no group
          """)
  void aBadMapSaysWhatIsWrong(String map, String message) {
    assertThat(problems(TOPIC_MAP + "=" + map).get(TOPIC_MAP)).contains(message);
  }

  @Test
  void aNameTooLongForSnowflakeNamesTheRemedy() {
    assertThatThrownBy(() -> settings().tableFor("-".repeat(249)))
        .isInstanceOf(Failure.class)
        .hasMessageContaining(TOPIC_MAP);
  }

  @Test
  void entriesThatMatchNoTopicAreFound() {
    TopicMap map = settings(TOPIC_MAP + "=user:u,log.*:l,usr:x").topicMap();

    assertThat(map.unmatched(List.of("user", "logs"))).containsExactly("usr");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      textBlock =
          """
          firn.metadata.columns ; time:at                ; source:column
          firn.metadata.columns ; topic.x:at             ; source:column
          firn.metadata.columns ; key:a,topic:A          ; already used
          firn.metadata.columns ; key:record_metadata    ; reserved
          firn.metadata.columns ; key:a topic:b          ; source:column
          firn.flatten.depth    ; 1                      ; snowflake.enable.schematization
          """)
  void otherBadSettingsAreReportedAgainstTheirKey(String key, String value, String message) {
    assertThat(problems(key + "=" + value).get(key)).contains(message);
  }
}
