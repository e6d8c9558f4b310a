package io.firn.row;

import static io.firn.row.JsonRenderer.toJson;
import static io.firn.row.Rows.json;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Date;
import java.util.List;
import java.util.Map;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.data.Time;
import org.apache.kafka.connect.data.Timestamp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonRendererTest {
  @Test
  void aValueThatIsJsonAlreadyIsNotCopied() {
    Object value = json("{'a':[1,2.5,null,{'b':'😀'}],'c':18446744073709551617}");

    assertThat(toJson(null, value)).isSameAs(value);
  }

  @Test
  void theRecordsOwnContainersAreNeverChanged() {
    Object value = Map.of("a", List.of(1, Double.NaN, Float.NEGATIVE_INFINITY));

    assertThat(ExactJson.write(toJson(null, value))).isEqualTo("{\"a\":[1,\"NaN\",\"-Inf\"]}");
  }

  @ParameterizedTest
  @CsvSource({
    "12.50, 12.50",
    "1E+3, 1000",
    "1E-40, 1.0E-40",
    "1.2345678901234567891E-20, \"0.000000000000000000012345678901234567891\"",
    "12345678901234567890123456789012345678, 12345678901234567890123456789012345678",
    "123456789012345678901234567890123456789, \"123456789012345678901234567890123456789\"",
    "1E+999999999, \"1E+999999999\""
  })
  void aNumberThatSnowflakeWouldRoundBecomesText(BigDecimal number, String json) {
    assertThat(ExactJson.write(toJson(null, number))).isEqualTo(json);
  }

  @ParameterizedTest
  @CsvSource({"1.5E-6, 0.0000015", "1.5E-7, 0.00000015", "0E-7, 0.0000000", "1E+2, 100"})
  void aDecimalPrintsWithNoExponentForTheClassicSdk(BigDecimal sent, String printed) {
    assertThat(JsonRenderer.toJson(null, sent)).hasToString(printed);
  }

  @Test
  void aDoubleIsWrittenWithoutAnExponentWhereItCanBe() {
    assertThat(ExactJson.write(toJson(null, List.of(1700000000.1234567, 0.0001, 1e300))))
        .isEqualTo("[1700000000.1234567,0.0001,1.0E300]");
  }

  @Test
  void datesAndTimesAreSpelledAsTheOfficialConnectorSpellsThem() {
    Date noon = Date.from(Instant.parse("1970-01-01T12:00:00Z"));
    Date yearOne = Date.from(Instant.parse("0001-01-01T00:00:00Z"));

    assertThat(toJson(Time.SCHEMA, noon)).isEqualTo("12:00:00.000Z");
    assertThat(toJson(org.apache.kafka.connect.data.Date.SCHEMA, yearOne))
        .isEqualTo("0001-01-01T00:00:00.000Z");
    assertThat(toJson(Timestamp.SCHEMA, noon)).isEqualTo("1970-01-01T12:00:00.000Z");
    assertThat(new JsonRenderer(false).render(Timestamp.SCHEMA, noon)).isEqualTo(43_200_000L);
  }

  @Test
  void aNullStaysNullWhereTheSchemaAllowsOne() {
    Schema schema =
        SchemaBuilder.struct()
            .field("optional", SchemaBuilder.string().optional().defaultValue("x").build())
            .field("required", SchemaBuilder.string().defaultValue("y").build())
            .build();

    assertThat(toJson(schema, new Struct(schema)))
        .isEqualTo(json("{'optional':null,'required':'y'}"));
  }

  @Test
  void aMapWithOtherKeysThanTextBecomesPairs() {
    assertThat(toJson(null, Map.of(1L, "a"))).isEqualTo(json("[[1,'a']]"));
    assertThat(toJson(SchemaBuilder.map(Schema.INT32_SCHEMA, Schema.INT32_SCHEMA), Map.of()))
        .isEqualTo(List.of());
  }

  @Test
  void whatNoVariantCanHoldIsRefused() {
    List<Object> cycle = new ArrayList<>();
    cycle.add(cycle);

    assertThatThrownBy(() -> toJson(null, cycle)).hasMessageContaining("500 levels");
    assertThatThrownBy(() -> toJson(null, Map.of("\ud83d", 1))).hasMessageContaining("surrogate");
    assertThatThrownBy(() -> toJson(null, Map.of("a\0", 1))).hasMessageContaining("NUL");
    assertThatThrownBy(() -> toJson(null, new Object())).hasMessageContaining("java.lang.Object");
  }
}
