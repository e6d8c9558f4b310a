package io.firn.tools.cli.compare;

import static java.util.stream.Collectors.joining;

import io.firn.common.Failure;
import java.util.Collection;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * A field's place in a record, such as {@code address.city}. A name that contains a dot is quoted:
 * {@code "a.b".c}.
 */
record NestedField(List<String> steps) {
  static final NestedField ROOT = new NestedField(List.of());

  private static final String STEP = "\"(?:[^\"]|\"\")*+\"|[^.\"]+";

  static NestedField parse(String text) {
    if (!text.strip().matches("(?:%1$s)(?:\\.(?:%1$s))*".formatted(STEP))) {
      throw Failure.fatal("'" + text + "' is not a field, such as id or address.city.");
    }
    return new NestedField(
        Pattern.compile(STEP)
            .matcher(text.strip())
            .results()
            .map(step -> step.group().replaceAll("^\"|\"$", "").replace("\"\"", "\""))
            .toList());
  }

  /**
   * The rest of each path that starts with this field: below {@code a}, {@code a.b.c} gives {@code
   * b.c}, and {@code a} itself gives an empty path.
   */
  static List<NestedField> below(
      List<NestedField> paths, String field, Collection<String> siblings) {
    return paths.stream()
        .filter(path -> path.first(siblings).equals(field))
        .map(NestedField::rest)
        .toList();
  }

  /**
   * The one of these names that the first step refers to. Column names may differ from it in letter
   * case.
   */
  String first(Collection<String> names) {
    List<String> alike = names.stream().filter(steps.get(0)::equalsIgnoreCase).toList();
    return alike.size() == 1 ? alike.get(0) : steps.get(0);
  }

  NestedField rest() {
    return new NestedField(steps.subList(1, steps.size()));
  }

  NestedField child(String step) {
    return new NestedField(Stream.concat(steps.stream(), Stream.of(step)).toList());
  }

  @Override
  public String toString() {
    return steps.stream()
        .map(step -> step.matches("[^.\"]+") ? step : '"' + step.replace("\"", "\"\"") + '"')
        .collect(joining("."));
  }
}
