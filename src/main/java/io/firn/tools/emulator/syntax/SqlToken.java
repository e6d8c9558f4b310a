package io.firn.tools.emulator.syntax;

/**
 * One token, and where it stands in the statement.
 *
 * @param text a WORD in upper case; a QUOTED name or STRING without quotes and escapes; the number
 *     of a BIND, from 1
 */
record SqlToken(Kind kind, String text, int start, int end) {
  enum Kind {
    WORD,
    QUOTED,
    STRING,
    NUMBER,
    SYMBOL,
    BIND,
    END
  }

  boolean is(String wordOrSymbol) {
    return (kind == Kind.WORD || kind == Kind.SYMBOL) && text.equals(wordOrSymbol);
  }
}
