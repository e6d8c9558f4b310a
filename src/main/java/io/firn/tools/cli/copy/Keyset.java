package io.firn.tools.cli.copy;

import static java.util.stream.Collectors.joining;

import io.firn.common.Failure;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a table in the order of its cursor. A position is the text of one row's cursor columns, or
 * empty before the first row. Only the server compares positions, so its collations hold.
 */
final class Keyset {
  /** Rows are streamed, so the page size limits how long a statement runs, not the memory used. */
  private static final int PAGE_ROWS = 100_000;

  private static final int FETCH_ROWS = 4;

  final SourceTable table;
  private final Connection connection;
  private final List<SourceColumn> cursor;

  /**
   * False if no index has the cursor's order. Each page would then sort the whole table, so a
   * single statement reads everything.
   */
  private final boolean paged;

  /** Takes the current row, whose values are in the order of the table's columns. */
  interface Reader {
    void accept(ResultSet row, List<String> position) throws SQLException;
  }

  /**
   * @param ordered those of its first columns that it holds whole and ascending
   */
  private record Index(boolean unique, List<String> columns, List<String> ordered) {}

  /**
   * @param names the cursor's columns, or none for the primary key
   */
  Keyset(Connection connection, SourceTable table, List<String> names) throws SQLException {
    this.connection = connection;
    this.table = table;
    Map<String, Index> indexes = indexes();
    Index primary = indexes.get("PRIMARY");
    List<String> chosen = names.isEmpty() && primary != null ? primary.columns() : names;
    if (chosen.isEmpty()) {
      throw Failure.fatal(
          table + " has no primary key. Name columns that are unique together with --cursor.");
    }
    cursor = chosen.stream().map(table::column).distinct().toList();
    List<String> own = names();
    paged =
        indexes.values().stream()
            .anyMatch(index -> index.ordered().stream().limit(own.size()).toList().equals(own));
    refuseNulls();
    if (indexes.values().stream().noneMatch(i -> i.unique() && own.containsAll(i.columns()))) {
      refuseRepeats(primary);
    }
  }

  private Map<String, Index> indexes() throws SQLException {
    Map<String, Index> indexes = new LinkedHashMap<>();
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SHOW INDEX FROM " + table.sql())) {
      while (row.next()) {
        boolean unique = row.getInt("Non_unique") == 0;
        Index index =
            indexes.computeIfAbsent(
                row.getString("Key_name"),
                name -> new Index(unique, new ArrayList<>(), new ArrayList<>()));
        String column = String.valueOf(row.getString("Column_name"));
        if (index.ordered().size() == index.columns().size()
            && row.getString("Sub_part") == null
            && row.getString("Index_type").equals("BTREE")
            && "A".equals(row.getString("Collation"))) {
          index.ordered().add(column);
        }
        index.columns().add(column);
      }
    }
    return indexes;
  }

  private void refuseNulls() throws SQLException {
    for (SourceColumn column : cursor) {
      if (column.nullable() && exists("WHERE " + column.sql() + " IS NULL")) {
        throw Failure.fatal(
            "The cursor column %s is NULL in some rows of %s, which would be missed. Choose another --cursor."
                .formatted(column.name(), table));
      }
    }
  }

  private void refuseRepeats(@Nullable Index primary) throws SQLException {
    if (exists("GROUP BY " + order() + " HAVING COUNT(*) > 1")) {
      throw Failure.fatal(
          "The cursor %s is not unique in %s, so rows that tie could be missed. %s"
              .formatted(
                  String.join(",", names()),
                  table,
                  primary == null
                      ? "Add columns to --cursor that make it unique."
                      : "Add the primary key: --cursor "
                          + Stream.concat(names().stream(), primary.columns().stream())
                              .distinct()
                              .collect(joining(","))));
    }
  }

  private boolean exists(String clauses) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery("SELECT 1 FROM " + table.sql() + " " + clauses + " LIMIT 1")) {
      return row.next();
    }
  }

  List<String> names() {
    return cursor.stream().map(SourceColumn::name).toList();
  }

  /** Reads every row after the position. If the reader throws, the connection is ended. */
  void read(List<String> position, Reader reader) throws SQLException {
    String select =
        Stream.concat(
                table.columns().stream().map(SourceColumn::expression),
                cursor.stream().map(SourceColumn::positionExpression))
            .collect(joining(", "));
    String tail = " ORDER BY " + order() + (paged ? " LIMIT " + PAGE_ROWS : "");
    int rows;
    do {
      try (PreparedStatement statement = prepare(select, position, true, tail)) {
        statement.setFetchSize(FETCH_ROWS);
        ResultSet row = statement.executeQuery();
        try {
          for (rows = 0; row.next(); rows++) {
            position = positionOf(row);
            reader.accept(row, position);
          }
        } catch (RuntimeException e) {
          // Closing the statement would first read all its remaining rows.
          connection.abort(Runnable::run);
          throw e;
        }
      }
    } while (paged && rows == PAGE_ROWS);
  }

  private List<String> positionOf(ResultSet row) throws SQLException {
    String[] position = new String[cursor.size()];
    for (int i = 0; i < position.length; i++) {
      position[i] = row.getString(table.columns().size() + i + 1);
      if (position[i] == null) {
        throw Failure.fatal("A row arrived with NULL in the cursor column " + names().get(i) + ".");
      }
    }
    return List.of(position);
  }

  long countAfter(List<String> position) throws SQLException {
    return count(position, true);
  }

  long countThrough(List<String> position) throws SQLException {
    return position.isEmpty() ? 0 : count(position, false);
  }

  private long count(List<String> position, boolean after) throws SQLException {
    try (PreparedStatement statement = prepare("COUNT(*)", position, after, "");
        ResultSet row = statement.executeQuery()) {
      row.next();
      return row.getLong(1);
    }
  }

  /**
   * The condition is {@code a > ? OR (a = ? AND b > ?)}, because MariaDB would scan the whole table
   * for {@code (a, b) > (?, ?)}.
   */
  private PreparedStatement prepare(
      String select, List<String> position, boolean after, String tail) throws SQLException {
    List<String> alternatives = new ArrayList<>();
    String equal = "";
    for (int i = 0; i < position.size(); i++) {
      String operator = after ? " > ?" : i < position.size() - 1 ? " < ?" : " <= ?";
      alternatives.add("(" + equal + cursor.get(i).sql() + operator + ")");
      equal += cursor.get(i).sql() + " = ? AND ";
    }
    String where = position.isEmpty() ? "" : " WHERE " + String.join(" OR ", alternatives);
    PreparedStatement statement =
        connection.prepareStatement("SELECT " + select + " FROM " + table.sql() + where + tail);
    int parameter = 1;
    for (int last = 0; last < position.size(); last++) {
      for (int i = 0; i <= last; i++) {
        cursor.get(i).bind(statement, parameter++, position.get(i));
      }
    }
    return statement;
  }

  private String order() {
    return cursor.stream().map(SourceColumn::sql).collect(joining(", "));
  }
}
