package io.firn.schema;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where one field of a record goes in a table of some shape.
 *
 * @param path the field's name, after those of the flattened objects around it
 * @param column the name that its column has, or would be given
 * @param index the index of that column, or -1
 * @param exact whether the field is spelled exactly like the column
 * @param refusal why it can never have a column, if so
 * @param label the field's name, fit for one line of a log
 * @param children a cache, which {@link ColumnIndex} fills, of the mappings of the fields inside it
 */
record FieldMapping(
    List<String> path,
    String column,
    int index,
    boolean exact,
    @Nullable String refusal,
    String label,
    Map<String, FieldMapping> children) {
  private static final int MAX_LABEL = 100;
  private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Cs}]");

  static FieldMapping to(List<String> path, String column, int index, @Nullable String refusal) {
    boolean exact = String.join("_", path).equals(column);
    return new FieldMapping(path, column, index, exact, refusal, label(path), new HashMap<>());
  }

  /** Whether this field gets the column that both map to, whichever is first in the record. */
  boolean takesPrecedenceOver(FieldMapping other) {
    if (path.size() != other.path.size()) {
      return path.size() < other.path.size();
    }
    return exact != other.exact ? exact : path.toString().compareTo(other.path.toString()) < 0;
  }

  private static String label(List<String> path) {
    String name = String.join(".", path);
    String head = name.length() <= MAX_LABEL ? name : name.substring(0, MAX_LABEL) + "...";
    return "'" + UNPRINTABLE.matcher(head).replaceAll("?") + "'";
  }
}
