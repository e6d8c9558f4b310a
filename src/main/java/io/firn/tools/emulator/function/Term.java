package io.firn.tools.emulator.function;

import static java.util.stream.Collectors.joining;

import io.firn.tools.emulator.store.Type;
import java.math.BigDecimal;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A compiled expression: DuckDB SQL that gives the stored form of a Snowflake type.
 *
 * @param value the Java value, if the term is constant
 */
public record Term(String sql, Type type, boolean constant, @Nullable Object value) {
  public Term(String sql, Type type) {
    this(sql, type, false, null);
  }

  public static Term constant(@Nullable Object value, Type type) {
    String literal = value == null ? "NULL" : quote(storedText(value, type));
    return new Term(stored(literal, type).sql, type, true, value);
  }

  /** For SQL whose DuckDB type may not be the one that this type is stored as. */
  public static Term stored(String sql, Type type) {
    return new Term("CAST(" + sql + " AS " + type.storage() + ")", type);
  }

  public static String join(String separator, List<Term> terms) {
    return terms.stream().map(Term::sql).collect(joining(separator));
  }

  static String storedText(Object value, Type type) {
    Object stored = type.encode(value);
    return stored instanceof BigDecimal number ? number.toPlainString() : stored.toString();
  }

  private static String quote(String text) {
    return "'" + text.replace("'", "''").replace("\0", "' || chr(0) || '") + "'";
  }
}
