package io.firn.common;

import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.NO_DEFAULT_VALUE;
import static org.apache.kafka.common.config.ConfigDef.Type.INT;
import static org.apache.kafka.common.config.ConfigDef.Type.STRING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigException;
import org.junit.jupiter.api.Test;

class SettingsReaderTest {
  private static final SettingGroup KEYS = new SettingGroup("Test");
  private static final String NAME = KEYS.key("name", STRING, NO_DEFAULT_VALUE, LOW).doc("A name.");
  private static final String SIZE = KEYS.key("size", INT, 7, LOW).atLeast(1).doc("A size.");
  private static final String LIMIT = KEYS.key("limit", INT, null, LOW).atLeast(1).doc("A limit.");

  @Test
  void aWrongValueIsReportedAndReadAsItsDefault() {
    SettingsReader reader = new SettingsReader(Map.of(SIZE, "0"));
    AbstractConfig values = reader.values(KEYS);

    assertThat(reader.problems()).containsOnlyKeys(NAME, SIZE);
    assertThat(values.getString(NAME)).isEmpty();
    assertThat(values.getInt(SIZE)).isEqualTo(7);
    assertThat(values.getInt(LIMIT)).isNull();
  }

  @Test
  void theFirstProblemOfEachKeyIsThrownUnderItsFullKey() {
    assertThatThrownBy(
            () ->
                SettingsReader.read(
                    Map.of("a.name", "x", "a.size", "big"),
                    reader -> {
                      reader.required("b");
                      reader.problem("b", "A second problem.");
                      return reader.within("a").values(KEYS);
                    }))
        .isInstanceOf(ConfigException.class)
        .hasMessageMatching("a.size: .*Not a number.*\nb: This setting needs a value.");
  }

  @Test
  void theChainIsReadInOrderWithoutBlankOrRepeatedAliases() {
    SettingsReader reader =
        new SettingsReader(
            Map.of("transforms", " z ,, a,z,", "transforms.a.type", " RaiseAlerts "));

    assertThat(TransformSettings.chain(reader))
        .map(transform -> transform.alias() + " " + transform.isRaiseAlerts())
        .containsExactly("z false", "a true");
  }
}
