package io.firn.schema;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.row.Rows;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The type of a new column. */
class InferenceTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "10 null 9007199254740993 | NUMBER(38,0)",
        "10 10.5 99.99 | FLOAT",
        "10 1e300 | FLOAT",
        "10 10.5 9007199254740993 | VARIANT",
        "10 10.5 0.12345678901234567890123 | VARIANT",
        "12345 '01234' | VARIANT",
        "true [1] | VARIANT"
      })
  void aBatchInAnyOrderGivesATypeThatTakesAllOfItsValues(String values, String type) {
    List<SinkRecord> records =
        Stream.of(values.split(" "))
            .map(v -> ModelTable.json("{'a':" + v + "}"))
            .collect(Collectors.toList());
    Random random = new Random(1);
    for (int order = 0; order < 20; order++) {
      Collections.shuffle(records, random);
      ModelTable table = new ModelTable();

      assertThat(table.load(records)).noneMatch(fit -> ((Fit.Row) fit).rescued());
      assertThat(table.columns()).containsExactly("A " + type);
    }
  }

  @Test
  void aNamedTypeIsUsedAndCountsAsDeclared() {
    ModelTable table =
        new ModelTable(
            "firn.flatten.depth=1",
            "firn.column.types= price : decimal(12, 2), at:TIMESTAMP_TZ,\"a:b\":text,address_zip:INT,");

    Map<String, Object> row =
        table.row(
            ModelTable.json(
                "{'Price':'10','at':'2026-05-04T08:00:00Z','a:b':1,'address':{'zip':0.5}}"));

    assertThat(table.columns())
        .containsExactlyInAnyOrder(
            "PRICE NUMBER(12,2)",
            "AT TIMESTAMP_TZ(9)",
            "A:B VARCHAR(16777216)",
            "ADDRESS_ZIP NUMBER(38,0)",
            "RECORD_RESCUED VARIANT");
    assertThat(row).containsOnlyKeys("PRICE", "AT", "A:B", "RECORD_RESCUED");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "price | Write pairs",
        "a:FLOAT b:FLOAT | Write pairs",
        "price:NUMBER(12,2 | Write pairs",
        "price:NUMBER(39,2) | column PRICE must be",
        "price:FLOAT(3) | column PRICE must be",
        "price:FLOAT); DROP TABLE t | column PRICE must be",
        "a:FLOAT,A:DATE | named twice",
        "record_rescued:VARCHAR | Leave it out"
      })
  void aBadListIsRefused(String list, String message) {
    assertThatThrownBy(
            () ->
                Rows.settings("snowflake.enable.schematization=true", "firn.column.types=" + list))
        .hasMessageContainingAll("firn.column.types", message);
  }

  @Test
  void aFieldCannotPoseAsAVersionOfAColumn() {
    assertThat(new ModelTable().row(ModelTable.json("{'a':1,'a__firn_new_1':2}")))
        .containsOnlyKeys("A", "RECORD_RESCUED");
  }
}
