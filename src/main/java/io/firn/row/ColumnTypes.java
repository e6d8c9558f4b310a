package io.firn.row;

import io.firn.row.ColumnType.Kind;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** The types that a user names for columns, as in {@code price:NUMBER(12,2),at:TIMESTAMP_TZ}. */
public final class ColumnTypes {
  /** A column of a named type counts as declared, so this holds none of TypeOrigin's words. */
  public static final String COMMENT = "Added by Firn with the type that it was given";

  private static final Pattern ENTRY =
      Pattern.compile(
          "\\s*(\"(?:[^\"]|\"\")++\"|[^:,\"]++)\\s*:((?:[^:,(]|\\([^()]*+\\))++)(?:,|$)");
  private static final Pattern TYPE =
      Pattern.compile("([A-Z_0-9]+)(?:\\((\\d{1,9})(?:,(\\d{1,2}))?\\))?");
  private static final Map<String, String> SYNONYMS =
      Map.of(
          "INT", "NUMBER",
          "INTEGER", "NUMBER",
          "BIGINT", "NUMBER",
          "DECIMAL", "NUMBER",
          "NUMERIC", "NUMBER",
          "DOUBLE", "FLOAT",
          "STRING", "VARCHAR",
          "TEXT", "VARCHAR",
          "TIMESTAMP", "TIMESTAMP_NTZ",
          "DATETIME", "TIMESTAMP_NTZ");
  private static final Set<String> OWN =
      Set.of(Names.METADATA, Names.CONTENT, Names.RESCUED, Names.OPERATION, Names.CHANGE);

  private final Map<String, ColumnType> byFoldedName;

  private ColumnTypes(Map<String, ColumnType> byFoldedName) {
    this.byFoldedName = Map.copyOf(byFoldedName);
  }

  /** Throws IllegalArgumentException saying how to write the list. */
  public static ColumnTypes parse(String text) {
    Map<String, ColumnType> types = new HashMap<>();
    Matcher entry = ENTRY.matcher(text.strip());
    for (int at = 0, end = text.strip().length(); at < end; at = entry.end()) {
      if (!entry.region(at, end).lookingAt()) {
        throw new IllegalArgumentException(
            "Write pairs of column:TYPE with commas between them, such as price:NUMBER(12,2),at:TIMESTAMP_TZ. Put a name that has a colon or a comma in double quotes.");
      }
      String name = Names.fold(Names.normalize(entry.group(1).strip()));
      if (OWN.contains(name)) {
        throw new IllegalArgumentException("Firn chooses the type of " + name + ". Leave it out.");
      } else if (types.put(name, type(name, entry.group(2))) != null) {
        throw new IllegalArgumentException("Column " + name + " is named twice. Keep one.");
      }
    }
    return new ColumnTypes(types);
  }

  private static ColumnType type(String column, String written) {
    Matcher parts = TYPE.matcher(Names.fold(written).replaceAll("\\s", ""));
    if (parts.matches()) {
      String sizes = parts.group().substring(parts.end(1));
      ColumnType type =
          ColumnType.parse(SYNONYMS.getOrDefault(parts.group(1), parts.group(1)) + sizes);
      if (isValid(type, parts.group(2) != null, parts.group(3) != null)) {
        return type;
      }
    }
    throw new IllegalArgumentException(
        "The type of column %s must be NUMBER(1 to 38 digits, scale), FLOAT, VARCHAR, BINARY, BOOLEAN, DATE, TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ, VARIANT, OBJECT or ARRAY, with sizes that Snowflake allows."
            .formatted(column));
  }

  private static boolean isValid(ColumnType type, boolean hasSize, boolean hasTwoSizes) {
    if (hasTwoSizes && type.kind() != Kind.NUMBER) {
      return false;
    }
    return switch (type.kind()) {
      case NUMBER ->
          type.size() >= Math.max(1, type.scale())
              && type.size() <= Numbers.MAX_PRECISION
              && type.scale() <= Numbers.MAX_SCALE;
      case VARCHAR -> type.size() >= 1 && type.size() <= ColumnType.VARCHAR.size();
      case BINARY -> type.size() >= 1 && type.size() <= ColumnType.BINARY.size();
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ -> type.scale() <= 9;
      case OTHER -> false;
      default -> !hasSize;
    };
  }

  /** The type named for a column in any letter case, if there is one. */
  public @Nullable ColumnType of(String column) {
    return byFoldedName.get(Names.fold(column));
  }

  /** The columns' names, in upper case. */
  public Set<String> names() {
    return byFoldedName.keySet();
  }
}
