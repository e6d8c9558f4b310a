package io.firn.tools.cli.compare;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import io.firn.common.Failure;
import io.firn.tools.cli.Rows;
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
 * How two streams differ. The database sets aside what is plainly equal; what else counts as equal
 * is decided here, once for tables and files. Memory does not grow with the differences.
 */
public final class Report {
  /** How often something was found, and the first few cases. */
  public static final class Tally<T> {
    private final List<T> examples = new ArrayList<>();
    private long count;

    void add(T example) {
      if (count++ < EXAMPLES) {
        examples.add(example);
      }
    }

    public long count() {
      return count;
    }

    public List<T> examples() {
      return List.copyOf(examples);
    }
  }

  /** The two values of a field under one key. */
  public record Change(String key, @Nullable Object left, @Nullable Object right) {}

  /** What was found on one side. */
  public static final class Findings {
    public final Tally<String> only = new Tally<>();
    public final Tally<String> repeated = new Tally<>();
    private long records;
    private long keyless;

    public long records() {
      return records;
    }

    public long keyless() {
      return keyless;
    }
  }

  /** One content of a key, and how many records on each side have it. */
  private record Version(@Nullable Object content, long left, long right) {}

  private static final int EXAMPLES = 3;
  private static final int MAX_VERSIONS = 10_000;
  private static final int MAX_FIELDS = 10_000;

  static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .build();

  public final Findings left = new Findings();
  public final Findings right = new Findings();
  public final Tally<String> changed = new Tally<>();
  public final SortedMap<String, Tally<Change>> fields = new TreeMap<>();
  private boolean same = true;

  private Report() {}

  /** Whether each side has every record as often as the other. */
  public boolean same() {
    return same;
  }

  /** Reads the result of {@link Side#differences}, in {@link Side#ORDER}. */
  static Report read(Rows rows, Question question) throws SQLException, IOException {
    Report report = new Report();
    List<@Nullable Object> row = rows.next();
    for (; row != null && number(row, 0) < 2; row = rows.next()) {
      report.total(row);
    }
    requireKeys(report.left, question.left(), question);
    requireKeys(report.right, question.right(), question);
    while (row != null) {
      String key = String.valueOf(row.get(1));
      SortedMap<String, Version> versions = new TreeMap<>();
      for (; row != null && key.equals(row.get(1)); row = rows.next()) {
        Object content = normal(JSON.readTree(String.valueOf(row.get(2))));
        versions.merge(
            JSON.writeValueAsString(content),
            new Version(content, number(row, 3), number(row, 4)),
            (a, b) -> new Version(content, a.left + b.left, a.right + b.right));
        if (versions.size() > MAX_VERSIONS) {
          throw Failure.fatal(
              "More than "
                  + MAX_VERSIONS
                  + " different records have the key "
                  + key
                  + ". Give --key the fields that tell one record from another.");
        }
      }
      report.judge(key, List.copyOf(versions.values()));
    }
    return report;
  }

  private void total(List<@Nullable Object> row) {
    left.records += number(row, 3);
    right.records += number(row, 4);
    if (number(row, 0) == 0) {
      left.keyless = number(row, 3);
      right.keyless = number(row, 4);
      same = number(row, 5) == 0;
    }
  }

  private static void requireKeys(Findings side, String name, Question question) {
    if (side.records > 0 && side.keyless == side.records) {
      throw Failure.fatal(
          "No record in "
              + name
              + " has the key "
              + question.key()
              + ". Check its spelling and case in --key.");
    }
  }

  private void judge(String key, List<Version> versions) {
    long lefts = versions.stream().mapToLong(Version::left).sum();
    long rights = versions.stream().mapToLong(Version::right).sum();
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
      // Of a repeated key's versions, those that the other side lacks say most.
      Version a =
          versions.stream()
              .filter(v -> v.left > 0)
              .min(Comparator.comparing(Version::right))
              .orElseThrow();
      Version b =
          versions.stream()
              .filter(v -> v.right > 0)
              .min(Comparator.comparing(Version::left))
              .orElseThrow();
      compare(FieldPath.ROOT, new Change(key, a.content, b.content));
    }
  }

  private void compare(FieldPath path, Change change) {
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
      fields.computeIfAbsent(name, unused -> new Tally<>()).add(change);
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
