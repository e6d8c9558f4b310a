package io.firn.schema;

import io.firn.row.Coercion;
import io.firn.row.MetadataColumn;
import io.firn.row.Names;
import io.firn.row.RowSettings;
import io.firn.row.TypeOrigin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The columns of one shape, prepared for fitting: which field goes where, and in what form. */
final class ColumnIndex {
  /** Field names come from the data, so there may be any number of them. */
  private static final int MAX_ROUTES = 10_000;

  final TableShape shape;
  final RowSettings settings;
  final Column[] columns;
  final Coercion[] coercions;

  /** The parent of the value's own fields. */
  final FieldMapping root = FieldMapping.to(List.of(), "", -1, null);

  /** For a value that is stored whole. */
  final FieldMapping whole;

  /** One for each of the settings' metadata columns. */
  final List<FieldMapping> metadataRoutes = new ArrayList<>();

  final int metadata;
  final int rescued;

  private final Map<String, Integer> byName = new HashMap<>();
  private final Map<String, Integer> byFoldedName = new HashMap<>();
  private final Set<String> reserved = new HashSet<>(Set.of(Names.METADATA, Names.RESCUED));
  private int routes;

  ColumnIndex(TableShape shape, RowSettings settings) {
    this.shape = shape;
    this.settings = settings;
    columns = shape.columns().toArray(new Column[0]);
    coercions = new Coercion[columns.length];
    for (int i = 0; i < columns.length; i++) {
      Column column = columns[i];
      byName.put(column.name(), i);
      byFoldedName.putIfAbsent(Names.fold(column.name()), i);
      // A value that is text stays text in RECORD_CONTENT, whoever made the table.
      boolean isContent =
          !settings.schematized() && Names.fold(column.name()).equals(Names.CONTENT);
      coercions[i] =
          new Coercion(
              column.type(),
              TypeOrigin.of(column.comment()),
              settings.parsesJsonText() && !isContent);
    }
    metadata = find(Names.METADATA);
    rescued = find(Names.RESCUED);
    for (MetadataColumn wanted : settings.metadataColumns()) {
      reserved.add(Names.fold(wanted.column()));
      metadataRoutes.add(route(List.of("$" + wanted.column()), wanted.column(), true));
    }
    String wholeName = settings.schematized() ? "VALUE" : Names.CONTENT;
    whole = route(List.of(wholeName), wholeName, false);
  }

  /** The route of a field inside another, or inside {@link #root}. */
  FieldMapping child(FieldMapping parent, String field) {
    FieldMapping route = parent.children().get(field);
    if (route == null) {
      List<String> path = new ArrayList<>(parent.path());
      path.add(field);
      route = route(path, settings.soughtColumn(String.join("_", path)), false);
      if (++routes > MAX_ROUTES) {
        root.children().clear();
        routes = 0;
      } else if (field.length() <= Names.MAX_LENGTH) {
        parent.children().put(field, route);
      }
    }
    return route;
  }

  private FieldMapping route(List<String> path, String sought, boolean forMetadata) {
    if (!forMetadata && reserved.contains(Names.fold(sought))) {
      return FieldMapping.to(path, sought, -1, "has the name of a column that Firn fills itself");
    }
    String name = forMetadata || byName.containsKey(sought) ? sought : settings.newColumn(sought);
    int slot = find(name);
    if (slot >= 0) {
      return FieldMapping.to(path, columns[slot].name(), slot, null);
    }
    boolean usable = Names.isUsableForColumn(name);
    return FieldMapping.to(
        path, name, -1, usable ? null : "has a name that Snowflake refuses for a column");
  }

  /**
   * An exact match wins, and then any other case. So Firn never adds a column that differs from
   * another only in case, which the high-performance service would confuse with it.
   */
  private int find(String name) {
    return byName.getOrDefault(name, byFoldedName.getOrDefault(Names.fold(name), -1));
  }
}
