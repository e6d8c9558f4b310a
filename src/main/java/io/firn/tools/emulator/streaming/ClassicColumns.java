package io.firn.tools.emulator.streaming;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.firn.tools.emulator.store.CanonicalJson;
import io.firn.tools.emulator.store.Name;
import io.firn.tools.emulator.store.StoredColumn;
import io.firn.tools.emulator.store.Table;
import io.firn.tools.emulator.store.Type;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** How the classic SDK is told to encode each column, and how what it sends is read back. */
final class ClassicColumns {
  private static final int OFFSET_BITS = 14;

  private ClassicColumns() {}

  static Map<String, Object> describe(StoredColumn column) {
    Type type = column.type();
    Map<String, Object> fields = new HashMap<>();
    fields.put("name", Name.spell(column.name()));
    fields.put("ordinal", column.ordinal());
    fields.put("nullable", column.nullable());
    fields.put("type", type.toString());
    fields.put("logical_type", type.logicalName());
    fields.put("physical_type", physical(type));
    if (type.is(Type.Kind.VARCHAR) || type.is(Type.Kind.BINARY)) {
      int widest = type.is(Type.Kind.VARCHAR) ? 4 : 1;
      fields.put("length", type.size());
      fields.put("byte_length", Math.min(widest * type.size(), Type.VARCHAR.size()));
    } else if (type.is(Type.Kind.NUMBER) || type.is(Type.Kind.TIME) || type.timestamp()) {
      fields.put("precision", type.size());
      fields.put("scale", type.scale());
    }
    return fields;
  }

  private static String physical(Type type) {
    return switch (type.kind()) {
      case NUMBER -> type.size() <= 9 ? "SB4" : type.size() <= 18 ? "SB8" : "SB16";
      case FLOAT -> "DOUBLE";
      case BOOLEAN -> "SB1";
      case DATE -> "SB4";
      case TIME -> type.scale() <= 4 ? "SB4" : "SB8";
      case TIMESTAMP_NTZ, TIMESTAMP_LTZ -> type.scale() <= 7 ? "SB8" : "SB16";
      // The offset takes 14 bits, and the year 9999 in milliseconds another 48.
      case TIMESTAMP_TZ -> type.scale() <= 3 ? "SB8" : "SB16";
      default -> "LOB";
    };
  }

  static List<@Nullable Object[]> rows(ParquetChunk chunk, Table table) throws IOException {
    @Nullable Object[][] rows = new Object[chunk.rows()][table.columns().size()];
    int index = 0;
    for (StoredColumn column : table.columns()) {
      @Nullable Object[] values = chunk.columns().get(column.ordinal());
      if (values == null) {
        throw new IOException("the chunk lacks the column " + column.name());
      }
      for (int row = 0; row < rows.length; row++) {
        Object raw = values[row];
        rows[row][index] = raw == null ? null : value(raw, column.type());
      }
      index++;
    }
    return Arrays.asList(rows);
  }

  private static Object value(Object raw, Type type) {
    if (raw instanceof byte[] bytes && !type.is(Type.Kind.BINARY)) {
      String text = new String(bytes, UTF_8);
      return type.semiStructured() ? CanonicalJson.canonical(text) : text;
    }
    if (!(raw instanceof BigInteger unscaled)) {
      return raw;
    }
    return switch (type.kind()) {
      case DATE -> LocalDate.ofEpochDay(unscaled.longValue());
      case TIME -> LocalTime.ofInstant(instant(unscaled, type), ZoneOffset.UTC);
      case TIMESTAMP_NTZ -> LocalDateTime.ofInstant(instant(unscaled, type), ZoneOffset.UTC);
      case TIMESTAMP_LTZ -> instant(unscaled, type).atOffset(ZoneOffset.UTC);
      case TIMESTAMP_TZ -> {
        int minutes = (unscaled.intValue() & ((1 << OFFSET_BITS) - 1)) - 1440;
        yield instant(unscaled.shiftRight(OFFSET_BITS), type)
            .atOffset(ZoneOffset.ofTotalSeconds(minutes * 60));
      }
      default -> new BigDecimal(unscaled, type.scale());
    };
  }

  private static Instant instant(BigInteger unscaled, Type type) {
    return Type.instant(new BigDecimal(unscaled, type.scale()));
  }
}
