package io.firn.tools.cli.copy;

import static java.util.stream.Collectors.joining;

import io.firn.common.Failure;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The definition of the table or view that is copied. */
record SourceTable(String database, String name, List<SourceColumn> columns) {
  private static final String PART = "(`(?:[^`]|``)+`|[^.`]+)";
  private static final Pattern NAME = Pattern.compile("(?:" + PART + "\\.)?" + PART);

  /**
   * @param spelled {@code table} or {@code database.table}, either part in backticks if need be
   */
  static SourceTable describe(Connection connection, String spelled) throws SQLException {
    Matcher parts = NAME.matcher(spelled.strip());
    if (!parts.matches()) {
      throw Failure.fatal("Write --table as TABLE or DATABASE.TABLE.");
    }
    String database = parts.group(1) == null ? connection.getCatalog() : bare(parts.group(1));
    if (database == null || database.isEmpty()) {
      throw Failure.fatal("Name the database in --from, or write --table DATABASE.TABLE.");
    }
    SourceTable table = new SourceTable(database, bare(parts.group(2)), List.of());
    return new SourceTable(
        database, table.name, table.withJson(connection, table.list(connection)));
  }

  private static String bare(String part) {
    return part.startsWith("`") ? part.substring(1, part.length() - 1).replace("``", "`") : part;
  }

  private List<SourceColumn> list(Connection connection) throws SQLException {
    List<SourceColumn> listed = new ArrayList<>();
    try (Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery("SHOW FULL COLUMNS FROM " + sql())) {
      while (row.next()) {
        listed.add(
            SourceColumn.of(
                row.getString("Field"),
                row.getString("Type"),
                row.getString("Null").equals("YES"),
                row.getString("Comment")));
      }
    }
    return listed;
  }

  /**
   * SHOW COLUMNS in MariaDB lists a JSON column as LONGTEXT. Only a result's metadata says JSON.
   */
  private List<SourceColumn> withJson(Connection connection, List<SourceColumn> listed)
      throws SQLException {
    String names = listed.stream().map(SourceColumn::sql).collect(joining(", "));
    try (Statement statement = connection.createStatement();
        ResultSet none =
            statement.executeQuery("SELECT " + names + " FROM " + sql() + " LIMIT 0")) {
      ResultSetMetaData result = none.getMetaData();
      List<SourceColumn> refined = new ArrayList<>();
      for (SourceColumn column : listed) {
        refined.add(
            result.getColumnTypeName(refined.size() + 1).equals("JSON")
                ? SourceColumn.of(column.name(), "json", column.nullable(), column.comment())
                : column);
      }
      return refined;
    }
  }

  SourceColumn column(String wanted) {
    return columns.stream()
        .filter(column -> column.name().equalsIgnoreCase(bare(wanted.strip())))
        .findAny()
        .orElseThrow(
            () ->
                Failure.fatal(
                    "%s has no column %s for --cursor. It has %s."
                        .formatted(
                            this, wanted, columns.stream().map(SourceColumn::name).toList())));
  }

  String sql() {
    return SourceColumn.quote(database) + "." + SourceColumn.quote(name);
  }

  @Override
  public String toString() {
    return database + "." + name;
  }
}
