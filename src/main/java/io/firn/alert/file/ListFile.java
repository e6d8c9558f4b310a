package io.firn.alert.file;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.dataformat.csv.CsvFactory;
import com.fasterxml.jackson.dataformat.csv.CsvParser;
import com.fasterxml.jackson.dataformat.csv.CsvSchema;
import com.google.common.base.CharMatcher;
import io.firn.alert.expression.NamedList;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A file of a list's entries. No error quotes it.
 *
 * @param column the heading of a CSV file's column, or null for a file with one entry on each line
 */
record ListFile(Path path, @Nullable String column) {
  private static final long MAX_BYTES = 128 << 20;
  private static final List<Character> SEPARATORS = List.of(',', ';', '\t', '|');
  private static final CharMatcher SPACE = CharMatcher.whitespace().or(CharMatcher.is('\uFEFF'));

  /** Throws FileProblem. */
  NamedList read() {
    String text = TextFiles.read(path, MAX_BYTES);
    NamedList.Builder entries = new NamedList.Builder();
    if (column == null) {
      long line = 0;
      for (Iterator<String> lines = text.lines().iterator(); lines.hasNext(); ) {
        add(entries, withoutComment(SPACE.trimFrom(lines.next())), ++line);
      }
      return entries.build();
    }
    // Spreadsheets differ in their separator. The right one is that which reveals the column.
    for (char separator : SEPARATORS) {
      if (readColumn(text, separator, entries)) {
        return entries.build();
      }
    }
    throw new FileProblem(
        path, 1, "The first row must hold the headings, and '" + column + "' once among them.");
  }

  private static String withoutComment(String line) {
    for (int at = line.indexOf('#'); at >= 0; at = line.indexOf('#', at + 1)) {
      if (at == 0 || SPACE.matches(line.charAt(at - 1))) {
        return line.substring(0, at);
      }
    }
    return line;
  }

  /** Returns false, having added nothing, if the headings do not show the column. */
  private boolean readColumn(String text, char separator, NamedList.Builder entries) {
    int index = -1;
    long line = 1;
    try (CsvParser csv = new CsvFactory().createParser(text)) {
      csv.setSchema(CsvSchema.emptySchema().withColumnSeparator(separator));
      csv.enable(CsvParser.Feature.TRIM_SPACES);
      int width = 0;
      while (csv.nextToken() == JsonToken.START_ARRAY) {
        List<String> row = new ArrayList<>();
        while (csv.nextToken() == JsonToken.VALUE_STRING) {
          line = row.isEmpty() ? csv.currentTokenLocation().getLineNr() : line;
          row.add(SPACE.trimFrom(csv.getText()));
        }
        if (row.stream().allMatch(String::isEmpty)) {
          continue;
        }
        if (index < 0) {
          width = row.size();
          index = indexOfColumn(row);
          if (index < 0) {
            return false;
          }
        } else if (row.size() <= index || row.stream().skip(width).anyMatch(c -> !c.isEmpty())) {
          throw new FileProblem(
              path,
              line,
              "This row has %d fields, and there are %d headings. Put a field in double quotes if it holds the separator."
                  .formatted(row.size(), width));
        } else {
          add(entries, row.get(index), line);
        }
      }
      return index >= 0;
    } catch (JsonProcessingException e) {
      if (index < 0) {
        return false;
      }
      throw new FileProblem(
          path, line, "This row or the next is not CSV. Check its double quotes.");
    } catch (IOException e) {
      throw TextFiles.problem(path, e);
    }
  }

  private int indexOfColumn(List<String> headings) {
    List<String> matching = headings.stream().filter(h -> h.equalsIgnoreCase(column)).toList();
    return matching.size() == 1 ? headings.indexOf(matching.get(0)) : -1;
  }

  private void add(NamedList.Builder entries, String text, long line) {
    String entry = SPACE.trimFrom(text);
    try {
      if (!entry.isEmpty()) {
        entries.add(entry);
      }
    } catch (IllegalArgumentException e) {
      throw new FileProblem(path, line, String.valueOf(e.getMessage()));
    }
  }
}
