package io.firn.tools.emulator.syntax;

import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.syntax.Expr.Literal;
import io.firn.tools.emulator.syntax.SqlToken.Kind;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A cursor over one statement and the values bound to it. */
public final class SqlTokens {
  private static final int MAX_NAME_LENGTH = 255;
  private static final int MAX_DEPTH = 100;

  private final String sql;
  private final List<SqlToken> tokens;
  private final Map<String, List<Literal>> bindings;
  private final boolean describing;
  private int at;
  private int depth;
  private int batchRow;
  private boolean foldsQuotedNames;

  /**
   * Starts at the first token.
   *
   * @param bindings by number, each with one value for every row of the batch
   * @param describing whether the statement will not be run, so that bindings may be missing
   */
  public SqlTokens(String sql, Map<String, List<Literal>> bindings, boolean describing) {
    this.sql = sql;
    this.tokens = Lexer.read(sql);
    this.bindings = bindings;
    this.describing = describing;
  }

  public SqlTokens(String sql) {
    this(sql, Map.of(), false);
  }

  /** Applies a session's QUOTED_IDENTIFIERS_IGNORE_CASE to the names that are yet to be read. */
  public SqlTokens foldingQuotedNames(boolean folds) {
    foldsQuotedNames = folds;
    return this;
  }

  /** Whether these words or symbols, separated by spaces, come next. */
  public boolean sees(String phrase) {
    int ahead = 0;
    for (String word : phrase.split(" ", -1)) {
      if (!peek(ahead++).is(word)) {
        return false;
      }
    }
    return true;
  }

  public boolean accept(String phrase) {
    boolean seen = sees(phrase);
    if (seen) {
      at += phrase.split(" ", -1).length;
    }
    return seen;
  }

  /** The first of these phrases that comes next, or the empty string. */
  public String acceptAny(String... phrases) {
    for (String phrase : phrases) {
      if (accept(phrase)) {
        return phrase;
      }
    }
    return "";
  }

  public void expect(String phrase) {
    for (String word : phrase.split(" ", -1)) {
      if (!accept(word)) {
        throw unexpected();
      }
    }
  }

  public boolean atEnd() {
    return sees(";") || peek(0).kind() == Kind.END;
  }

  public void expectEnd() {
    if (accept(";") && peek(0).kind() != Kind.END) {
      throw new SqlError(
          8, "0A000", "Actual statement count did not match the desired statement count 1.");
    }
    if (peek(0).kind() != Kind.END) {
      throw unexpected();
    }
  }

  /** Any unquoted word. */
  public String word() {
    return take(Kind.WORD).text();
  }

  /** A string, written or bound. */
  public String string() {
    if (peek(0).kind() == Kind.BIND) {
      return String.valueOf(bound().value());
    }
    return take(Kind.STRING).text();
  }

  /** A written number, whose exponent has at most four digits. */
  BigDecimal number() {
    if (peek(0).text().matches("[^eE]*[eE][+-]?\\d{5,}")) {
      throw unexpected();
    }
    return new BigDecimal(take(Kind.NUMBER).text());
  }

  /** A whole number that is not negative, written or bound. */
  public int integer() {
    String digits = peek(0).kind() == Kind.BIND ? string() : take(Kind.NUMBER).text();
    if (!digits.matches("\\d{1,9}")) {
      throw Lexer.syntaxError(sql, tokens.get(at - 1).start(), digits);
    }
    return Integer.parseInt(digits);
  }

  /** The value of a property or parameter: a word, name, string or number. */
  public String setting() {
    return switch (peek(0).kind()) {
      case BIND -> string();
      case SYMBOL, END -> throw unexpected();
      default -> next().text();
    };
  }

  public String identifier() {
    if (!seesIdentifier()) {
      throw unexpected();
    }
    String name = next().text();
    if (name.codePointCount(0, name.length()) > MAX_NAME_LENGTH) {
      throw SqlError.compilation(
          1003,
          "42000",
          "Object name '" + name + "' exceeds maximum length limit of 255 characters.");
    }
    return foldsQuotedNames ? name.toUpperCase(Locale.ROOT) : name;
  }

  /** A dotted name, or IDENTIFIER() of one. */
  public List<String> name() {
    if (accept("IDENTIFIER (")) {
      SqlTokens inner = new SqlTokens(string()).foldingQuotedNames(foldsQuotedNames);
      expect(")");
      List<String> name = inner.name();
      inner.expectEnd();
      return name;
    }
    List<String> parts = new ArrayList<>(List.of(identifier()));
    while (!sees(". *") && accept(".")) {
      parts.add(accept(".") ? "PUBLIC" : identifier());
      if (tokens.get(at - 1).is(".")) {
        parts.add(identifier());
      }
    }
    return parts;
  }

  public @Nullable String alias() {
    boolean bare = seesIdentifier() && Keywords.NEVER_AN_ALIAS.stream().noneMatch(peek(0)::is);
    return bare || accept("AS") ? identifier() : null;
  }

  /** One or more items between commas. */
  public <T> List<T> list(Supplier<T> item) {
    List<T> items = new ArrayList<>();
    do {
      items.add(item.get());
    } while (accept(","));
    return items;
  }

  public <T> List<T> parenthesized(Supplier<T> item) {
    expect("(");
    List<T> items = list(item);
    expect(")");
    return items;
  }

  /** Identifiers in parentheses, if they come next. */
  public List<String> columnNames() {
    return sees("(") && !seesQuery() ? parenthesized(this::identifier) : List.of();
  }

  public boolean seesQuery() {
    int ahead = 0;
    while (peek(ahead).is("(")) {
      ahead++;
    }
    return peek(ahead).is("SELECT") || peek(ahead).is("WITH");
  }

  /** Reads what follows once for each row of a batch of bindings. */
  public <T> List<T> batch(Supplier<List<T>> rows) {
    List<T> all = new ArrayList<>();
    int start = at;
    for (batchRow = 0; batchRow < batchSize(); batchRow++) {
      at = start;
      all.addAll(rows.get());
    }
    return all;
  }

  public int batchSize() {
    return bindings.values().stream().mapToInt(List::size).max().orElse(1);
  }

  public boolean describing() {
    return describing;
  }

  public boolean mentions(String word) {
    return tokens.stream().anyMatch(token -> token.is(word));
  }

  public int bindCount() {
    return (int) tokens.stream().filter(token -> token.kind() == Kind.BIND).count();
  }

  /** Where the next token starts, for {@link #textFrom}. */
  public int position() {
    return peek(0).start();
  }

  public String textFrom(int position) {
    return sql.substring(position, tokens.get(at - 1).end());
  }

  /** All that is left, unread. */
  public String rest() {
    int start = position();
    word();
    while (!atEnd()) {
      next();
    }
    return textFrom(start);
  }

  public SqlError unexpected() {
    SqlToken found = peek(0);
    return Lexer.syntaxError(
        sql, found.start(), found.kind() == Kind.END ? found.text() : source(found));
  }

  /** If one of these phrases comes next, throws an error that names it as unsupported. */
  public void refuse(String... phrases) {
    String found = acceptAny(phrases);
    if (!found.isEmpty()) {
      throw SqlError.unsupported(found.replace(" (", ""));
    }
  }

  <T> T nested(Supplier<T> part) {
    if (++depth > MAX_DEPTH) {
      throw SqlError.unsupported("nesting deeper than " + MAX_DEPTH);
    }
    T result = part.get();
    depth--;
    return result;
  }

  Literal bound() {
    List<Literal> values = bindings.getOrDefault(next().text(), List.of());
    if (batchRow < values.size()) {
      return values.get(batchRow);
    }
    if (describing) {
      return Literal.NULL;
    }
    throw SqlError.compilation(2049, "42601", "Bind variable ? not set.");
  }

  boolean seesIdentifier() {
    SqlToken token = peek(0);
    return token.kind() == Kind.QUOTED
        || (token.kind() == Kind.WORD && !Keywords.RESERVED.contains(token.text()));
  }

  String source(SqlToken token) {
    return sql.substring(token.start(), token.end());
  }

  SqlToken peek(int ahead) {
    return tokens.get(Math.min(at + ahead, tokens.size() - 1));
  }

  SqlToken next() {
    return tokens.get(at++);
  }

  SqlToken take(Kind kind) {
    if (peek(0).kind() != kind) {
      throw unexpected();
    }
    return next();
  }
}
