package io.firn.alert.file;

import com.google.common.base.CharMatcher;
import io.firn.alert.expression.NamedList;
import java.nio.file.Path;
import java.util.Iterator;

/** A file of a list's entries. No error quotes it. */
record ListFile(Path path) {
  private static final long MAX_BYTES = 128 << 20;
  private static final CharMatcher SPACE = CharMatcher.whitespace().or(CharMatcher.is('\uFEFF'));

  /** Throws FileProblem. */
  NamedList read() {
    String text = TextFiles.read(path, MAX_BYTES);
    NamedList.Builder entries = new NamedList.Builder();
    long line = 0;
    for (Iterator<String> lines = text.lines().iterator(); lines.hasNext(); ) {
      add(entries, withoutComment(SPACE.trimFrom(lines.next())), ++line);
    }
    return entries.build();
  }

  private static String withoutComment(String line) {
    for (int at = line.indexOf('#'); at >= 0; at = line.indexOf('#', at + 1)) {
      if (at == 0 || SPACE.matches(line.charAt(at - 1))) {
        return line.substring(0, at);
      }
    }
    return line;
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
