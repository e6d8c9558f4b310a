package io.firn.schema;

import java.util.List;
import java.util.function.Function;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaAndValue;
import org.apache.kafka.connect.sink.SinkRecord;
import org.jspecify.annotations.Nullable;

/**
 * How to unwrap a record whose value only contains the row, as a change event does.
 *
 * @param columns those that the envelope itself fills, besides the row's own
 * @param unwrap throws Unstorable for a bad record
 */
public record Envelope(List<Column> columns, Function<SinkRecord, Contents> unwrap) {
  /** The record's value is the row. */
  public static final Envelope NONE =
      new Envelope(
          List.of(), record -> new Contents(record.valueSchema(), record.value(), List.of()));

  /** The row's schema and value, and a value for each of the envelope's columns. */
  public record Contents(
      @Nullable Schema schema, @Nullable Object value, List<SchemaAndValue> envelopeValues) {}
}
