package io.firn.tools.cli.compare;

import static java.util.stream.Collectors.joining;

import io.firn.common.Failure;
import io.firn.common.Sql;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Parquet files as a stream of records, in DuckDB's SQL. */
final class ParquetFiles {
  private static final Pattern HOUR =
      Pattern.compile(
          "year=(\\d{4})[/\\\\]month=(\\d\\d?)[/\\\\]day=(\\d\\d?)[/\\\\]hour=(\\d\\d?)[/\\\\]");
  private static final Pattern NUMBER = Pattern.compile("FLOAT|DOUBLE|DECIMAL\\(\\d+,\\d+\\)");

  /** A column, or a field of a struct, with the fields that it has in turn. */
  private record Field(String sql, String type, SortedMap<String, Field> fields) {}

  private final Connection duck;
  private final String source;

  private ParquetFiles(Connection duck, String source) {
    this.duck = duck;
    this.source = source;
  }

  static RecordQuery side(Connection duck, String location, CompareOptions options)
      throws SQLException {
    List<String> all = list(duck, location);
    List<String> files =
        all.stream().filter(file -> !options.bounded() || inSpan(file, options)).toList();
    if (files.isEmpty()) {
      return new RecordQuery(List.of("NULL::VARCHAR"), "NULL::VARCHAR", "range(0)");
    }
    // The year, month, day and hour in folder names must not become fields of the records.
    ParquetFiles parquet =
        new ParquetFiles(
            duck,
            files.stream()
                .map(file -> literal(unglob(file)))
                .collect(
                    joining(
                        ", ",
                        "read_parquet([",
                        "], union_by_name = true, hive_partitioning = false) t")));
    Field root = parquet.field("t", "STRUCT(...)");
    return new RecordQuery(
        options.key().stream().map(path -> key(root, path)).toList(),
        object(root, options.ignored()),
        parquet.source);
  }

  static boolean remote(String location) {
    return location.startsWith("s3://");
  }

  private static List<String> list(Connection duck, String location) throws SQLException {
    boolean file =
        remote(location) ? location.endsWith(".parquet") : Files.isRegularFile(Path.of(location));
    String path =
        unglob(
            remote(location)
                ? location.replaceFirst("/+$", "")
                : Path.of(location).toAbsolutePath().toString());
    List<String> files = new ArrayList<>();
    try (Statement statement = duck.createStatement();
        ResultSet rows =
            statement.executeQuery(
                "FROM glob(" + literal(file ? path : path + "/**/*.parquet") + ") ORDER BY 1")) {
      while (rows.next()) {
        files.add(rows.getString(1));
      }
    }
    if (files.isEmpty()) {
      throw Failure.fatal("There is no Parquet file at " + location + ".");
    }
    return files;
  }

  private static boolean inSpan(String file, CompareOptions options) {
    Matcher hour = HOUR.matcher(file);
    if (!hour.find()) {
      throw Failure.fatal(
          "--from and --to need folders named year=YYYY/month=MM/day=dd/hour=HH, and "
              + file
              + " is in none.");
    }
    int[] parts = IntStream.rangeClosed(1, 4).map(i -> Integer.parseInt(hour.group(i))).toArray();
    Instant start =
        LocalDateTime.of(parts[0], parts[1], parts[2], parts[3], 0).toInstant(ZoneOffset.UTC);
    return (options.from() == null || !start.isBefore(options.from()))
        && (options.to() == null || start.isBefore(options.to()));
  }

  private Field field(String sql, String type) throws SQLException {
    SortedMap<String, String> types = new TreeMap<>();
    if (struct(type)) {
      String columns = sql.equals("t") ? "*" : "unnest(" + sql + ")";
      try (Statement statement = duck.createStatement();
          ResultSet rows =
              statement.executeQuery("DESCRIBE SELECT " + columns + " FROM " + source)) {
        while (rows.next()) {
          types.put(rows.getString(1), rows.getString(2));
        }
      }
    }
    SortedMap<String, Field> fields = new TreeMap<>();
    for (Map.Entry<String, String> child : types.entrySet()) {
      fields.put(child.getKey(), field(sql + "." + Sql.quote(child.getKey()), child.getValue()));
    }
    return new Field(sql, type, fields);
  }

  private static boolean struct(String type) {
    return type.startsWith("STRUCT(") && type.endsWith(")");
  }

  private static String key(Field field, NestedField path) {
    if (path.steps().isEmpty()) {
      return struct(field.type) ? json(field, List.of()) : text(field);
    }
    Field next = field.fields.get(path.first(field.fields.keySet()));
    return next == null ? "NULL::VARCHAR" : key(next, path.rest());
  }

  /** Sorted and without nulls, so that files whose schemas differ only so give the same text. */
  private static String object(Field struct, List<NestedField> ignored) {
    StringJoiner members =
        new StringJoiner(", ", "'{' || concat_ws(',', NULL, ", ") || '}'").setEmptyValue("'{}'");
    struct.fields.forEach(
        (name, field) -> {
          List<NestedField> below = NestedField.below(ignored, name, struct.fields.keySet());
          if (!below.contains(NestedField.ROOT)) {
            members.add(literal(Report.JSON.valueToTree(name) + ":") + " || " + json(field, below));
          }
        });
    return members.toString();
  }

  private static String json(Field field, List<NestedField> ignored) {
    if (struct(field.type)) {
      return "CASE WHEN " + field.sql + " IS NOT NULL THEN " + object(field, ignored) + " END";
    }
    if (!ignored.isEmpty()) {
      throw Failure.fatal(
          "--ignore reaches only into structs, and "
              + field.sql.substring(2)
              + " is a "
              + field.type
              + ". Ignore all of it.");
    }
    String quoted = "to_json(" + text(field) + ")::VARCHAR";
    if (NUMBER.matcher(field.type).matches()) {
      return "CASE WHEN isfinite(%s::DOUBLE) THEN %s ELSE %s END"
          .formatted(field.sql, text(field), quoted);
    }
    return field.type.startsWith("TIMESTAMP") && !field.type.endsWith("]")
        ? quoted
        : "to_json(" + field.sql + ")::VARCHAR";
  }

  /** SQL that gives the same text for equal values, whichever Parquet type they were written in. */
  private static String text(Field field) {
    if (NUMBER.matcher(field.type).matches()) {
      return "regexp_replace(" + field.sql + "::VARCHAR, '\\.0+$|(\\.\\d*[1-9])0+$', '\\1')";
    }
    return field.sql
        + (field.type.equals("TIMESTAMP WITH TIME ZONE") ? "::TIMESTAMP" : "")
        + "::VARCHAR";
  }

  /** Escapes a path, since DuckDB reads every path as a glob pattern. */
  private static String unglob(String path) {
    return path.replaceAll("[*?\\[]", "[$0]");
  }

  private static String literal(String text) {
    return "'" + text.replace("'", "''") + "'";
  }
}
