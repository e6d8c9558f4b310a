package io.firn.alert.journal;

import static java.util.Objects.requireNonNull;

import dev.cel.common.values.CelByteString;
import dev.cel.common.values.NullValue;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How the journal stores a value that a rule took from a record: a tag, and then the value. */
public final class ValueFormat {
  private static final int NULL = 0;
  private static final int BOOLEAN = 1;
  private static final int LONG = 2;
  private static final int DOUBLE = 3;
  private static final int DECIMAL = 4;
  private static final int TEXT = 5;
  private static final int TIME = 6;
  private static final int BYTES = 7;
  private static final int LIST = 8;
  private static final int MAP = 9;

  /** Deeper than rules read, and shallow enough that a corrupt entry cannot overflow the stack. */
  private static final int MAX_DEPTH = 250;

  private ValueFormat() {}

  public static void write(Encoder out, @Nullable Object value) {
    if (value == null || value instanceof NullValue) {
      out.number(NULL);
    } else if (value instanceof List<?> items) {
      out.number(LIST).list(items, item -> write(out, item));
    } else if (value instanceof Boolean flag) {
      out.number(BOOLEAN).flag(flag);
    } else if (value instanceof Long number) {
      out.number(LONG).number(number);
    } else if (value instanceof Double number) {
      out.number(DOUBLE).number(Double.doubleToLongBits(number));
    } else if (value instanceof BigDecimal number) {
      out.number(DECIMAL).text(number.toString());
    } else if (value instanceof Instant time) {
      out.number(TIME).time(time);
    } else if (value instanceof CelByteString bytes) {
      out.number(BYTES).bytes(bytes.toByteArray());
    } else if (value instanceof Map<?, ?> map) {
      out.number(MAP).number(map.size());
      map.forEach(
          (key, member) -> {
            write(out, key);
            write(out, member);
          });
    } else {
      out.number(TEXT).text(value.toString());
    }
  }

  public static @Nullable Object read(Decoder in) {
    return read(in, 0);
  }

  @SuppressWarnings("unchecked") // Every list that is read is a list of objects.
  public static List<@Nullable Object> readList(Decoder in) {
    return (List<@Nullable Object>) requireNonNull(read(in));
  }

  private static @Nullable Object read(Decoder in, int depth) {
    Objects.checkIndex(depth, MAX_DEPTH);
    return switch (in.integer()) {
      case NULL -> null;
      case BOOLEAN -> in.flag();
      case LONG -> in.number();
      case DOUBLE -> Double.longBitsToDouble(in.number());
      case DECIMAL -> new BigDecimal(in.text());
      case TEXT -> in.text();
      case TIME -> in.optionalTime();
      case BYTES -> CelByteString.of(in.bytes());
      case LIST -> {
        List<@Nullable Object> items = new ArrayList<>(0);
        in.repeat(() -> items.add(read(in, depth + 1)));
        yield items.isEmpty() ? List.of() : items;
      }
      case MAP -> {
        Map<@Nullable Object, @Nullable Object> map = new LinkedHashMap<>();
        in.repeat(() -> map.put(read(in, depth + 1), read(in, depth + 1)));
        yield map;
      }
      default -> throw new IllegalArgumentException("A value has an unknown tag");
    };
  }
}
