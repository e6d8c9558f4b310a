package io.firn.tools.cli.compare;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.firn.common.Failure;
import io.firn.tools.cli.shared.QueryRows;
import java.io.IOException;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How the two sides differ. The database leaves out records whose text is identical. What else
 * counts as equal, such as 1.0 and 1, is decided here, in the same way for tables and files. Memory
 * does not grow with the number of differences.
 */
final class Report {
  /** How often something was found, and the first few cases. */
  static final class Occurrences<T> {
    private final List<T> examples = new ArrayList<>();
    private long count;

    void add(T example) {
      if (count++ < EXAMPLES) {
        examples.add(example);
      }
    }

    long count() {
      return count;
    }

    List<T> examples() {
      return List.copyOf(examples);
    }
  }

  /** The two values of a field under one key. */
  record Change(String key, @Nullable Object left, @Nullable Object right) {}

  /** What was found on one side. */
  static final class Side {
    final Occurrences<String> only = new Occurrences<>();
    final Occurrences<String> repeated = new Occurrences<>();
    private long records;
    private long keyless;

    private void count(long more, boolean haveNoKey) {
      records += more;
      keyless = haveNoKey ? more : keyless;
    }

    long records() {
      return records;
    }

    long keyless() {
      return keyless;
    }
  }

  /** One content of a key, and how many records on each side have it. */
  private record Variant(@Nullable Object content, long left, long right) {}

  private static final int EXAMPLES = 3;
  private static final int MAX_VERSIONS = 10_000;
  private static final int MAX_FIELDS = 10_000;

  static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .build();

  final Side left = new Side();
  final Side right = new Side();
  final Occurrences<String> changed = new Occurrences<>();
  final SortedMap<String, Occurrences<Change>> fields = new TreeMap<>();
  private boolean same = true;

  private Report() {}

  /** Whether each side has every record as often as the other. */
  boolean same() {
    return same;
  }

  /** Reads the result of {@link RecordQuery#differences}, in {@link RecordQuery#ORDER}. */
  static Report read(QueryRows rows, CompareOptions options) throws SQLException, IOException {
    Report report = new Report();
    List<@Nullable Object> row = rows.next();
    for (; row != null && number(row, 0) < 2; row = rows.next()) {
      report.total(row);
    }
    requireKeys(report.left, options.left(), options);
    requireKeys(report.right, options.right(), options);
    while (row != null) {
      String key = String.valueOf(row.get(1));
      SortedMap<String, Variant> versions = new TreeMap<>();
      for (; row != null && key.equals(row.get(1)); row = rows.next()) {
        Object content = normal(JSON.readTree(String.valueOf(row.get(2))));
        versions.merge(
            JSON.writeValueAsString(content),
            new Variant(content, number(row, 3), number(row, 4)),
            (a, b) -> new Variant(content, a.left + b.left, a.right + b.right));
        if (versions.size() > MAX_VERSIONS) {
          throw Failure.fatal(
              "More than "
                  + MAX_VERSIONS
                  + " different records have the key "
                  + key
                  + ". Give --key the fields that tell one record from another.");
        }
      }
      report.compareKey(key, List.copyOf(versions.values()));
    }
    return report;
  }

  private void total(List<@Nullable Object> row) {
    boolean keyless = number(row, 0) == 0;
    left.count(number(row, 3), keyless);
    right.count(number(row, 4), keyless);
    if (keyless) {
      same = number(row, 5) == 0;
    }
  }

  private static void requireKeys(Side side, String name, CompareOptions options) {
    if (side.records > 0 && side.keyless == side.records) {
      throw Failure.fatal(
          "No record in "
              + name
              + " has the key "
              + options.key()
              + ". Check its spelling and case in --key.");
    }
  }

  private void compareKey(String key, List<Variant> versions) {
    long lefts = versions.stream().mapToLong(Variant::left).sum();
    long rights = versions.stream().mapToLong(Variant::right).sum();
    same &= versions.stream().allMatch(version -> version.left == version.right);
    if (lefts > 1) {
      left.repeated.add(key);
    }
    if (rights > 1) {
      right.repeated.add(key);
    }
    if (lefts == 0 || rights == 0) {
      (rights == 0 ? left : right).only.add(key);
    } else if (versions.stream().anyMatch(version -> version.left == 0 || version.right == 0)) {
      changed.add(key);
      // If the key is repeated, show the contents that the other side has fewest of.
      Variant a =
          versions.stream()
              .filter(v -> v.left > 0)
              .min(Comparator.comparing(Variant::right))
              .orElseThrow();
      Variant b =
          versions.stream()
              .filter(v -> v.right > 0)
              .min(Comparator.comparing(Variant::left))
              .orElseThrow();
      compare(NestedField.ROOT, new Change(key, a.content, b.content));
    }
  }

  private void compare(NestedField path, Change change) {
    if (change.left instanceof Map<?, ?> a && change.right instanceof Map<?, ?> b) {
      Stream.concat(a.keySet().stream(), b.keySet().stream())
          .distinct()
          .forEach(
              name ->
                  compare(
                      path.child((String) name), new Change(change.key, a.get(name), b.get(name))));
    } else if (!Objects.equals(change.left, change.right)) {
      String name =
          fields.size() < MAX_FIELDS || fields.containsKey(path.toString())
              ? path.toString()
              : "(other fields)";
      fields.computeIfAbsent(name, unused -> new Occurrences<>()).add(change);
    }
  }

  /** Maps and lists that are equal whatever the order of fields or the spelling of numbers. */
  private static @Nullable Object normal(JsonNode node) {
    if (node.isObject()) {
      // A column cannot tell a null from an absent field, so neither does a comparison.
      Map<String, @Nullable Object> object = new TreeMap<>();
      node.forEachEntry((name, value) -> object.put(name, normal(value)));
      object.values().removeIf(Objects::isNull);
      return object;
    }
    if (node.isArray()) {
      return node.valueStream().map(Report::normal).toList();
    }
    if (node.isIntegralNumber() || node.isBigDecimal()) {
      BigDecimal least = node.decimalValue().stripTrailingZeros();
      return least.scale() < 0 && least.scale() > -38 ? least.setScale(0) : least;
    }
    return node.isNull() ? null : node.isBoolean() ? (Object) node.asBoolean() : node.asText();
  }

  private static long number(List<@Nullable Object> row, int column) {
    return Long.parseLong(String.valueOf(row.get(column)));
  }
}
