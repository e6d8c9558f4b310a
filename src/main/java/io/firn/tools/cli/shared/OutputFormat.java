package io.firn.tools.cli.shared;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.PrintWriter;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** How a command prints rows. */
public enum OutputFormat {
  TABLE,
  JSON;

  /** How many rows are in memory at once. Each page gets its own heading and column widths. */
  private static final int PAGE = 1000;

  /** A longer value is printed whole, but the rest of its column is not padded to match. */
  private static final int MAX_WIDTH = 200;

  private static final Pattern CONTROL = Pattern.compile("\\p{Cc}");

  /** Prints until the rows end or the output is closed, as it is by {@code | head}. */
  public void print(QueryRows rows, PrintWriter out) throws SQLException, IOException {
    List<List<@Nullable Object>> page = nextPage(rows);
    do {
      if (this == JSON) {
        json(rows.names(), page, out);
      } else {
        table(rows.names(), page, out);
      }
      page = nextPage(rows);
    } while (!out.checkError() && !page.isEmpty());
  }

  private static List<List<@Nullable Object>> nextPage(QueryRows rows)
      throws SQLException, IOException {
    List<List<@Nullable Object>> page = new ArrayList<>();
    List<@Nullable Object> row;
    while (page.size() < PAGE && (row = rows.next()) != null) {
      page.add(row);
    }
    return page;
  }

  private static void json(List<String> names, List<List<@Nullable Object>> page, PrintWriter out)
      throws IOException {
    try (JsonGenerator json = new JsonFactory().createGenerator(out)) {
      json.disable(JsonGenerator.Feature.AUTO_CLOSE_TARGET).setRootValueSeparator(null);
      for (List<@Nullable Object> row : page) {
        json.writeStartObject();
        for (int i = 0; i < names.size(); i++) {
          json.writeFieldName(names.get(i));
          Object value = row.get(i);
          if (value instanceof QueryRows.Json || value instanceof BigDecimal) {
            json.writeRawValue(text(value));
          } else {
            json.writeObject(value);
          }
        }
        json.writeEndObject();
        json.writeRaw('\n');
      }
    }
  }

  public static void table(List<String> names, List<List<@Nullable Object>> page, PrintWriter out) {
    List<List<String>> lines = new ArrayList<>();
    lines.add(names.stream().map(OutputFormat::cell).toList());
    page.forEach(row -> lines.add(row.stream().map(OutputFormat::cell).toList()));
    int[] widths = new int[names.size()];
    List<String> rule = new ArrayList<>();
    for (int i = 0; i < widths.length; i++) {
      for (List<String> line : lines) {
        widths[i] = Math.max(widths[i], Math.min(line.get(i).length(), MAX_WIDTH));
      }
      rule.add("-".repeat(widths[i]));
    }
    lines.add(1, rule);
    for (List<String> line : lines) {
      for (int i = 0; i < widths.length; i++) {
        out.print(line.get(i));
        int padding = Math.max(0, widths[i] - line.get(i).length());
        out.print(i == widths.length - 1 ? "\n" : " ".repeat(padding + 2));
      }
    }
  }

  /** The value as text, with control characters escaped so that the terminal cannot act on them. */
  public static String cell(@Nullable Object value) {
    return CONTROL
        .matcher(text(value))
        .replaceAll(found -> Matcher.quoteReplacement(escape(found.group().charAt(0))));
  }

  private static String escape(char control) {
    int common = "\n\r\t".indexOf(control);
    return common >= 0 ? "\\" + "nrt".charAt(common) : "\\x%02x".formatted((int) control);
  }

  private static String text(@Nullable Object value) {
    if (value instanceof BigDecimal number) {
      return number.toPlainString();
    }
    return value == null ? "NULL" : value.toString();
  }
}
