package io.firn.connect;

import static org.assertj.core.api.Assertions.assertThat;

import io.firn.common.SettingsReader;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.RegexRouter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TransformRoutingTest {
  private final Map<String, String> settings =
      new HashMap<>(
          Map.of(
              "topics", "eu.orders, us.orders, eu.users",
              "transforms", "mask, strip",
              "transforms.mask.type", "org.apache.kafka.connect.transforms.MaskField$Value",
              "transforms.strip.type", RegexRouter.class.getName(),
              "transforms.strip.regex", " (\\w+)\\.(.*) ",
              "transforms.strip.replacement", "$2_x"));

  @ParameterizedTest
  @ValueSource(strings = {"eu.orders", "plain", "a.b.c"})
  void predictsWhatRegexRouterDoes(String topic) {
    try (RegexRouter<SinkRecord> router = new RegexRouter<>()) {
      router.configure(
          Map.of("regex", settings.get("transforms.strip.regex"), "replacement", "$2_x"));
      assertThat(routing().renamedTopic(topic))
          .isEqualTo(router.apply(new SinkRecord(topic, 0, null, null, null, null, 0)).topic());
    }
  }

  @Test
  void predictsNothingPastAPredicateOrAnUnknownTransform() {
    settings.put("transforms.strip.predicate", "tombstone");
    assertThat(routing().renamedTopic("eu.orders")).isNull();
    settings.remove("transforms.strip.predicate");
    settings.put("transforms.mask.type", "com.example.MaskField");
    assertThat(routing().renamedTopic("eu.orders")).isNull();
  }

  @Test
  void nameHasOneSourceOnlyIfNoOtherTopicCanGetIt() {
    assertThat(routing().hasOneSource("users_x")).isTrue();
    assertThat(routing().hasOneSource("orders_x")).isFalse();
    settings.remove("topics");
    assertThat(routing().hasOneSource("users_x")).isFalse();
  }

  private TransformRouting routing() {
    return SettingsReader.read(settings, TransformRouting::new);
  }
}
