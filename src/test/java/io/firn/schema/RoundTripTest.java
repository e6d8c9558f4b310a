package io.firn.schema;

import static io.firn.schema.Pipeline.comparable;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.firn.connect.ExactJsonConverter;
import io.firn.row.ExactJson;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.apache.kafka.connect.data.Struct;
import org.apache.kafka.connect.sink.SinkRecord;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Another seed is given with {@code -Dfirn.seed}. */
class RoundTripTest {
  private static final long SEED = Long.getLong("firn.seed", 1);

  @Test
  @Tag("behaviour")
  void everyRecordCanBeRebuiltFromItsRowAndBothServicesAgree() {
    assertThat(loadAndRebuild("high_performance"))
        .as("seed %s", SEED)
        .isEqualTo(loadAndRebuild("classic"));
  }

  @Test
  void batchingChangesOnlyWhetherAValueIsRescued() {
    for (long seed = SEED; seed < SEED + 100; seed++) {
      RandomJson json = new RandomJson(new Random(seed));
      List<SinkRecord> records =
          Stream.generate(() -> ModelTable.record(json.record())).limit(30).toList();
      String[] settings = {
        "snowflake.metadata.all=false",
        "firn.flatten.depth=" + seed % 3,
        "firn.max.columns=" + (seed % 5 == 0 ? 8 : 2000)
      };
      ModelTable together = new ModelTable(settings);
      ModelTable singly = new ModelTable(settings);

      List<Fit> fits = together.load(records);
      for (int i = 0; i < fits.size(); i++) {
        Map<String, Object> inBatch = together.values(fits.get(i));
        Map<String, Object> alone = singly.row(records.get(i));

        assertThat(leaves(inBatch))
            .as("seed %s", seed)
            .containsExactlyInAnyOrderElementsOf(leaves(alone));
        alone.remove("RECORD_RESCUED");
        inBatch.keySet().retainAll(alone.keySet());
        assertThat(comparable(inBatch)).as("seed %s", seed).isEqualTo(comparable(alone));
      }
      assertThat(names(together)).as("seed %s", seed).hasSameElementsAs(names(singly));
    }
  }

  private static List<Object> leaves(Object value) {
    return value instanceof Map<?, ?> map && !map.isEmpty()
        ? map.values().stream().flatMap(inner -> leaves(inner).stream()).toList()
        : Collections.singletonList(comparable(value));
  }

  private static List<String> names(ModelTable table) {
    return table.shape.columns().stream()
        .map(Column::name)
        .filter(name -> !name.equals("RECORD_RESCUED"))
        .toList();
  }

  private static List<Object> loadAndRebuild(String service) {
    Random random = new Random(SEED);
    try (Pipeline pipeline = new Pipeline(service)) {
      List<Map<String, Object>> sent =
          Stream.generate(new RandomJson(random)::record).limit(1000).toList();
      for (Map<String, Object> record : sent) {
        byte[] text = ExactJson.write(record).getBytes(UTF_8);
        pipeline.append("shifting", null, new ExactJsonConverter().toConnectData("", text).value());
      }
      List<Map<String, Object>> typed =
          Stream.generate(() -> appendWithRandomSchema(pipeline, random)).limit(200).toList();

      assertThat(pipeline.load()).isEmpty();

      List<Map<String, Object>> rows = pipeline.data("shifting");
      assertThat(rows).hasSameSizeAs(sent);
      for (int i = 0; i < rows.size(); i++) {
        Map<Object, Object> record = new HashMap<>((Map<?, ?>) comparable(sent.get(i)));
        record.values().removeIf(value -> value == null);
        assertThat(rebuild(rows.get(i), record.keySet()))
            .as("%s, seed %s, offset %s", service, SEED, i)
            .isEqualTo(record);
      }
      assertThat(pipeline.data("typed"))
          .as("%s, seed %s", service, SEED)
          .containsExactlyElementsOf(typed);
      return List.of(
          pipeline.types("shifting"), pipeline.types("typed"), pipeline.rows("shifting"));
    }
  }

  /** A column does not say how its field was spelled, so the record's names give back the case. */
  private static Map<Object, Object> rebuild(Map<String, Object> row, Iterable<Object> names) {
    Map<String, Object> columns = new HashMap<>(row);
    Map<Object, Object> record = new HashMap<>();
    if (columns.remove("RECORD_RESCUED") instanceof Map<?, ?> rescued) {
      record.putAll(rescued);
    }
    for (Object name : names) {
      record.computeIfAbsent(name, n -> columns.remove(((String) n).toUpperCase(Locale.ROOT)));
    }
    assertThat(columns).as("values that no field explains").isEmpty();
    return record;
  }

  /**
   * Some of the types as fields, and some inside an array of structs. Returns the row to expect.
   */
  private static Map<String, Object> appendWithRandomSchema(Pipeline pipeline, Random random) {
    Map<String, Sample> inner = pick(random);
    Struct element = struct(inner);
    Map<String, Object> nested = new HashMap<>();
    inner.forEach((name, sample) -> nested.put(name, sample.nested()));
    Schema array = SchemaBuilder.array(element.schema()).build();
    Map<String, Sample> fields = pick(random);
    fields.put("LIST", new Sample(array, List.of(element), "ARRAY", List.of(nested), null));

    Struct value = struct(fields);
    pipeline.append("typed", value.schema(), value);
    Map<String, Object> row = new HashMap<>();
    fields.forEach((name, sample) -> row.compute(name, (n, none) -> sample.stored()));
    return row;
  }

  private static Map<String, Sample> pick(Random random) {
    List<Sample> all = Sample.all();
    Map<String, Sample> picked = new HashMap<>();
    random.ints(random.nextInt(8), 0, all.size()).forEach(i -> picked.put("F" + i, all.get(i)));
    return picked;
  }

  private static Struct struct(Map<String, Sample> fields) {
    SchemaBuilder schema = SchemaBuilder.struct();
    fields.forEach((name, sample) -> schema.field(name, sample.schema()));
    Struct struct = new Struct(schema.build());
    fields.forEach((name, sample) -> struct.put(name, sample.value()));
    return struct;
  }
}
