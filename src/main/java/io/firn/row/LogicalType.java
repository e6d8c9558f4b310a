package io.firn.row;

import io.firn.row.ColumnType.Kind;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Date;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.Struct;
import org.jspecify.annotations.Nullable;

/**
 * The named schemas that get another column type than their underlying type would. Connect's
 * Decimal is not here, because its column depends on its parameters and its value needs no
 * decoding.
 */
enum LogicalType {
  DATE("org.apache.kafka.connect.data.Date", Kind.DATE, 0),
  TIME("org.apache.kafka.connect.data.Time", Kind.TIME, 6),
  TIMESTAMP("org.apache.kafka.connect.data.Timestamp", Kind.TIMESTAMP_NTZ, 6),
  EPOCH_DAYS("io.debezium.time.Date", Kind.DATE, 0),
  MILLI_TIME("io.debezium.time.Time", Kind.TIME, 6),
  MICRO_TIME("io.debezium.time.MicroTime", Kind.TIME, 6),
  NANO_TIME("io.debezium.time.NanoTime", Kind.TIME, 9),
  MILLI_TIMESTAMP("io.debezium.time.Timestamp", Kind.TIMESTAMP_NTZ, 6),
  MICRO_TIMESTAMP("io.debezium.time.MicroTimestamp", Kind.TIMESTAMP_NTZ, 6),
  NANO_TIMESTAMP("io.debezium.time.NanoTimestamp", Kind.TIMESTAMP_NTZ, 9),
  ZONED_TIMESTAMP("io.debezium.time.ZonedTimestamp", Kind.TIMESTAMP_TZ, 9),
  ISO_DATE("io.debezium.time.IsoDate", Kind.DATE, 0),
  ISO_TIME("io.debezium.time.IsoTime", Kind.TIME, 9),
  ISO_TIMESTAMP("io.debezium.time.IsoTimestamp", Kind.TIMESTAMP_NTZ, 9),
  JSON("io.debezium.data.Json", Kind.VARIANT, 0),
  /** No NUMBER has a scale for each row, but a VARIANT does. */
  VARIABLE_DECIMAL("io.debezium.data.VariableScaleDecimal", Kind.VARIANT, 0);

  private static final Map<String, LogicalType> BY_NAME =
      Arrays.stream(values()).collect(Collectors.toMap(type -> type.schemaName, type -> type));

  private final String schemaName;
  private final Kind kind;
  private final int scale;

  LogicalType(String schemaName, Kind kind, int scale) {
    this.schemaName = schemaName;
    this.kind = kind;
    this.scale = scale;
  }

  static @Nullable LogicalType of(@Nullable Schema schema) {
    return schema == null || schema.name() == null ? null : BY_NAME.get(schema.name());
  }

  ColumnType column() {
    return new ColumnType(kind, 0, scale);
  }

  /**
   * The date or time that a value of this type means, as a java.time value or as ISO text. Null if
   * it means none, as a MySQL TIME of 100 hours does not.
   */
  @SuppressWarnings("JavaUtilDate") // Connect's own representation
  @Nullable Object temporal(Object value) {
    try {
      if (value instanceof String text) {
        return this == ISO_DATE ? LocalDate.parse(text, DateTimeFormatter.ISO_DATE) : text;
      } else if (value instanceof Date date) {
        return kind == Kind.TIME
            ? timeOfDay(date.getTime(), 1_000_000)
            : since1970(date.getTime(), ChronoUnit.MILLIS);
      }
      return Numbers.isIntegral(value) ? count(((Number) value).longValue()) : null;
    } catch (DateTimeException | ArithmeticException e) {
      return null;
    }
  }

  /** The number in a VariableScaleDecimal, or else the value itself. */
  static Object unwrapDecimal(@Nullable Schema schema, Object value) {
    if (value instanceof Struct struct
        && of(schema) == VARIABLE_DECIMAL
        && struct.schema().field("scale") != null
        && struct.schema().field("value") != null
        && struct.get("scale") instanceof Integer scale) {
      byte[] unscaled = JsonRenderer.bytes(struct.get("value"));
      if (unscaled != null && unscaled.length > 0) {
        return new BigDecimal(new BigInteger(unscaled), scale);
      }
    }
    return value;
  }

  private @Nullable Object count(long count) {
    return switch (this) {
      case DATE, EPOCH_DAYS -> LocalDate.ofEpochDay(count);
      case TIME, MILLI_TIME -> timeOfDay(count, 1_000_000);
      case MICRO_TIME -> timeOfDay(count, 1_000);
      case NANO_TIME -> timeOfDay(count, 1);
      case TIMESTAMP, MILLI_TIMESTAMP -> since1970(count, ChronoUnit.MILLIS);
      case MICRO_TIMESTAMP -> since1970(count, ChronoUnit.MICROS);
      case NANO_TIMESTAMP -> since1970(count, ChronoUnit.NANOS);
      default -> null;
    };
  }

  private static LocalTime timeOfDay(long count, long nanosEach) {
    return LocalTime.ofNanoOfDay(Math.multiplyExact(count, nanosEach));
  }

  private static Object since1970(long count, ChronoUnit unit) {
    return Instant.EPOCH.plus(count, unit).atOffset(ZoneOffset.UTC);
  }
}
