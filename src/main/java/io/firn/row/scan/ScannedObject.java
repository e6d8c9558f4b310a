package io.firn.row.scan;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.NumberInput;
import io.firn.row.ExactJson;
import io.firn.row.scan.KnownNames.Name;
import java.util.AbstractMap;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A message's JSON object, as an ordinary map that may be changed. {@link #get} builds only the
 * value that is asked for. Iterating or changing it builds them all, and from then on it is a
 * LinkedHashMap in all but name.
 *
 * <p>The methods that take a field's number describe the message as it was sent.
 */
public final class ScannedObject extends AbstractMap<String, @Nullable Object> {
  /** The numbers kept for each field: where its value starts and ends, and its kind. */
  static final int SPAN = 3;

  private static final ValueKind[] KINDS = ValueKind.values();

  private final byte[] json;
  private final Name[] names;
  private final int[] spans;
  private final int count;
  private final int start;
  private final int end;
  private final boolean copyable;

  /** The values that have been built, by field. */
  private @Nullable Object @Nullable [] built;

  private @Nullable Map<String, @Nullable Object> whole;
  private boolean mayHaveChanged;

  ScannedObject(
      byte[] json, Name[] names, int[] spans, int count, int start, int end, boolean copyable) {
    this.json = json;
    this.names = names;
    this.spans = spans;
    this.count = count;
    this.start = start;
    this.end = end;
    this.copyable = copyable;
  }

  @SuppressWarnings("EnumOrdinal") // It is never stored.
  static void setSpan(int[] spans, int field, int start, int end, ValueKind kind) {
    spans[SPAN * field] = start;
    spans[SPAN * field + 1] = end;
    spans[SPAN * field + 2] = kind.ordinal();
  }

  /**
   * Whether the bytes are known to say what the map does, as no one has had the means to change it.
   */
  public boolean isAsSent() {
    return whole == null;
  }

  /** Whether the bytes from {@link #start()} to {@link #end()} can stand for the whole map. */
  public boolean isCopyable() {
    return copyable && isAsSent() && !mayHaveChanged;
  }

  /** The message. Do not change it. */
  public byte[] bytes() {
    return json;
  }

  public int start() {
    return start;
  }

  public int start(int field) {
    return spans[SPAN * field];
  }

  public int end() {
    return end;
  }

  public int end(int field) {
    return spans[SPAN * field + 1];
  }

  /** If two messages return the same instance, they have the same field names in the same order. */
  public Object names() {
    return names;
  }

  public String name(int field) {
    return names[field].text();
  }

  /** An object or array that someone has been given may have been changed, and is then OTHER. */
  public ValueKind kind(int field) {
    ValueKind kind = KINDS[spans[SPAN * field + 2]];
    return mayHaveChanged && isContainer(kind) && built != null && built[field] != null
        ? ValueKind.OTHER
        : kind;
  }

  private static boolean isContainer(ValueKind kind) {
    return kind == ValueKind.OBJECT || kind == ValueKind.ARRAY;
  }

  /** The value that {@link ExactJson} would give. */
  public @Nullable Object value(int field) {
    if (built == null) {
      built = new Object[count];
    }
    Object value = built[field];
    if (value == null) {
      value = build(field);
      built[field] = value;
    }
    return value;
  }

  private @Nullable Object build(int field) {
    int from = start(field);
    int to = end(field);
    return switch (kind(field)) {
      case NULL -> null;
      case BOOLEAN -> json[from] == 't';
      case INTEGER -> Long.parseLong(new String(json, from, to - from, ISO_8859_1));
      case FRACTION -> NumberInput.parseDouble(new String(json, from, to - from, ISO_8859_1), true);
      case TEXT -> new String(json, from + 1, to - from - 2, UTF_8);
      case ESCAPED_TEXT, OBJECT, ARRAY, OTHER -> {
        mayHaveChanged |= json[from] == '{' || json[from] == '[';
        yield ExactJson.parse(Arrays.copyOfRange(json, from, to));
      }
    };
  }

  private int find(@Nullable Object key) {
    if (key instanceof String name) {
      int hash = name.hashCode();
      for (int field = 0; field < count; field++) {
        if (name(field).hashCode() == hash && name(field).equals(name)) {
          return field;
        }
      }
    }
    return -1;
  }

  private Map<String, @Nullable Object> whole() {
    if (whole == null) {
      Map<String, @Nullable Object> all = new LinkedHashMap<>(2 * count);
      for (int field = 0; field < count; field++) {
        all.put(name(field), built == null ? build(field) : value(field));
      }
      whole = all;
    }
    return whole;
  }

  @Override
  public @Nullable Object get(@Nullable Object key) {
    if (whole != null) {
      return whole.get(key);
    }
    int field = find(key);
    return field < 0 ? null : value(field);
  }

  @Override
  public boolean containsKey(@Nullable Object key) {
    return whole != null ? whole.containsKey(key) : find(key) >= 0;
  }

  @Override
  public int size() {
    return whole != null ? whole.size() : count;
  }

  @Override
  public @Nullable Object put(String key, @Nullable Object value) {
    return whole().put(key, value);
  }

  @Override
  public @Nullable Object remove(@Nullable Object key) {
    return whole().remove(key);
  }

  @Override
  public Set<String> keySet() {
    return whole().keySet();
  }

  @Override
  public Set<Map.Entry<String, @Nullable Object>> entrySet() {
    return whole().entrySet();
  }
}
