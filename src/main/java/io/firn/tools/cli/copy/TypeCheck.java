package io.firn.tools.cli.copy;

import io.firn.row.Coercion;
import io.firn.row.ColumnType;
import io.firn.row.JsonRenderer;
import io.firn.row.Names;
import io.firn.row.TypeOrigin;
import io.firn.row.Unstorable;
import io.firn.schema.Column;
import io.firn.schema.Fit;
import io.firn.schema.TableShape;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Finds a value that was rescued only because its column in the target has another type than a new
 * copy would give it, as after the source's column has gained scale or become text. Snowflake
 * cannot make such a change, and a rescued value would be left out of every query on the column.
 */
final class TypeCheck {
  /** A column whose type differs, by its place in a row of the source and in one of the target. */
  private record Difference(int inSource, int inTarget, SourceColumn source, Column target) {}

  private final List<Difference> differences = new ArrayList<>();

  TypeCheck(SourceTable source, TableShape target) {
    Set<String> taken = new HashSet<>();
    for (int from = 0; from < source.columns().size(); from++) {
      SourceColumn column = source.columns().get(from);
      if (!taken.add(Names.fold(Names.normalize(column.name())))) {
        // Its name differs only in case from an earlier one's, so a new copy gives it no column.
        continue;
      }
      ColumnType wanted = column.mapping().type();
      for (int to = 0; to < target.columns().size(); to++) {
        Column found = target.columns().get(to);
        if (found.name().equalsIgnoreCase(Names.normalize(column.name()))
            && (found.type().kind() != wanted.kind() || found.type().scale() < wanted.scale())) {
          differences.add(new Difference(from, to, column, found));
        }
      }
    }
  }

  /** Why the row cannot be stored, with the remedy, if it has such a value. */
  Optional<String> problem(@Nullable Object[] row, Fit.Row fitted) {
    return differences.stream()
        .filter(each -> fitted.values()[each.inTarget] == null)
        .filter(each -> ownTypeHolds(each.source, row[each.inSource]))
        .findFirst()
        .map(
            each ->
                "%s needs the type %s, and Snowflake cannot alter the target's %s to that. Drop the target, and copy it afresh with the source's types."
                    .formatted(
                        each.target.name(), each.source.mapping().type(), each.target.type()));
  }

  /** No column holds a zero date, for one, so that is rightly rescued. */
  private static boolean ownTypeHolds(SourceColumn column, @Nullable Object value) {
    Schema schema = column.mapping().form().schema;
    Coercion coercion = new Coercion(column.mapping().type(), TypeOrigin.DECLARED, true);
    try {
      Object held = value == null ? null : coercion.apply(schema, value, new JsonRenderer(true));
      return held != null && held != Coercion.MISMATCH;
    } catch (Unstorable e) {
      return false;
    }
  }
}
