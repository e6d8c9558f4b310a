package io.firn.tools.emulator.syntax;

import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.syntax.SqlToken.Kind;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a statement into tokens. */
final class Lexer {
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<skip>\\s+|(?:--|//)[^\\n]*|/\\*(?s:.*?)\\*/)"
              + "|(?<word>[A-Za-z_][\\w$]*|\\$\\d+)"
              + "|(?<number>(?:\\d+\\.?\\d*|(?<![\\w\\]\")])\\.\\d+)(?:[eE][+-]?\\d+)?)"
              + "|\\$\\$(?<raw>(?s:.*?))\\$\\$"
              + "|::|=>|<=|>=|<>|!=|\\|\\||[-+*/%=<>(),.:;?\\[\\]{}]");
  private static final Pattern ESCAPE =
      Pattern.compile("u(\\p{XDigit}{4})|x(\\p{XDigit}{2})|([0-7]{3})|(?s:.)");

  private final String sql;
  private final List<SqlToken> tokens = new ArrayList<>();
  private int at;
  private int binds;

  private Lexer(String sql) {
    this.sql = sql;
  }

  static List<SqlToken> read(String sql) {
    return new Lexer(sql).all();
  }

  static SqlError syntaxError(String sql, int at, String found) {
    String before = sql.substring(0, at);
    return SqlError.compilation(
        1003,
        "42000",
        "syntax error line %d at position %d unexpected '%s'. (The Firn emulator reads only a subset of Snowflake's SQL.)"
            .formatted(
                before.chars().filter(c -> c == '\n').count() + 1,
                at - before.lastIndexOf('\n') - 1,
                found));
  }

  private List<SqlToken> all() {
    Matcher match = TOKEN.matcher(sql).useTransparentBounds(true);
    while (at < sql.length()) {
      char first = sql.charAt(at);
      if (first == '\'' || first == '"') {
        quoted(first);
        continue;
      }
      if (!match.region(at, sql.length()).lookingAt()) {
        throw syntaxError(sql, at, Character.toString(sql.codePointAt(at)));
      }
      if (match.group("word") != null) {
        add(Kind.WORD, match.group().toUpperCase(Locale.ROOT), match.end());
      } else if (match.group("number") != null) {
        add(Kind.NUMBER, match.group(), match.end());
      } else if (match.group("raw") != null) {
        add(Kind.STRING, match.group("raw"), match.end());
      } else if (first == '?') {
        add(Kind.BIND, String.valueOf(++binds), match.end());
      } else if (match.group("skip") == null) {
        add(Kind.SYMBOL, match.group(), match.end());
      }
      at = match.end();
    }
    add(Kind.END, "<EOF>", at);
    return tokens;
  }

  private void quoted(char quote) {
    StringBuilder text = new StringBuilder();
    Matcher escape = ESCAPE.matcher(sql);
    int i = at + 1;
    while (i < sql.length()) {
      char c = sql.charAt(i++);
      if (c == '\\' && quote == '\'' && escape.region(i, sql.length()).lookingAt()) {
        text.append(unescape(escape));
        i = escape.end();
      } else if (c != quote) {
        text.append(c);
      } else if (i < sql.length() && sql.charAt(i) == quote) {
        text.append(quote);
        i++;
      } else {
        add(quote == '"' ? Kind.QUOTED : Kind.STRING, text.toString(), i);
        return;
      }
    }
    throw syntaxError(sql, sql.length(), "<EOF>");
  }

  private static String unescape(Matcher escape) {
    for (int group = 1; group <= 3; group++) {
      if (escape.group(group) != null) {
        return Character.toString(Integer.parseInt(escape.group(group), group == 3 ? 8 : 16));
      }
    }
    int known = "bfnrt0".indexOf(escape.group());
    return known < 0 ? escape.group() : "\b\f\n\r\t\0".substring(known, known + 1);
  }

  private void add(Kind kind, String text, int end) {
    tokens.add(new SqlToken(kind, text, at, end));
    at = end;
  }
}
