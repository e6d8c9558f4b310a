package io.firn.tools.cli.copy;

import io.firn.row.ColumnType;
import io.firn.row.Names;
import io.firn.schema.Column;
import io.firn.schema.TableShape;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Finds a number with more decimals than its column in the target, as after the source's column has
 * gained scale. Snowflake cannot alter a scale, and rescuing such numbers would leave them out of
 * every SUM.
 */
final class ScaleCheck {
  /** The target's NUMBER columns, by their places in a row of the source. */
  private final Map<Integer, Column> numbers = new TreeMap<>();

  ScaleCheck(SourceTable source, TableShape target) {
    for (int i = 0; i < source.columns().size(); i++) {
      String name = Names.normalize(source.columns().get(i).name());
      for (Column column : target.columns()) {
        if (column.name().equalsIgnoreCase(name)
            && column.type().kind() == ColumnType.Kind.NUMBER) {
          numbers.put(i, column);
        }
      }
    }
  }

  /** Why the row cannot be stored, with the remedy, if it has such a number. */
  Optional<String> problem(@Nullable Object[] row) {
    return numbers.entrySet().stream()
        .filter(entry -> decimals(row[entry.getKey()]) > entry.getValue().type().scale())
        .map(Map.Entry::getValue)
        .findFirst()
        .map(
            column ->
                "%s has more decimals than the target's %s, whose scale Snowflake cannot alter. Drop the target, and copy it afresh with the source's types."
                    .formatted(column.name(), column.type()));
  }

  private static int decimals(@Nullable Object value) {
    try {
      return value == null ? 0 : new BigDecimal(value.toString()).stripTrailingZeros().scale();
    } catch (NumberFormatException e) {
      // No NUMBER holds a NaN, so it is rightly rescued.
      return 0;
    }
  }
}
