package io.firn.tools.emulator.store;

/** A refusal, with the vendor code and SQL state under which Snowflake reports it. */
public final class SqlError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final int code;
  private final String state;

  public SqlError(int code, String state, String message) {
    super(message, null, false, false);
    this.code = code;
    this.state = state;
  }

  public static SqlError compilation(int code, String state, String message) {
    return new SqlError(code, state, "SQL compilation error:\n" + message);
  }

  /** Snowflake gives the same error for a missing object and for one that the role may not see. */
  public static SqlError missing(String kind, Object name) {
    return compilation(
        2003,
        kind.equals("Table") || kind.equals("Object") ? "42S02" : "02000",
        kind + " '" + name + "' does not exist or not authorized.");
  }

  /** What USE and SHOW say instead of {@link #missing}. */
  public static SqlError unusable() {
    return compilation(2043, "02000", "Object does not exist, or operation cannot be performed.");
  }

  /** For what Snowflake may well accept. */
  public static SqlError unsupported(String what) {
    return new SqlError(2, "0A000", "The Firn emulator does not support " + what + ".");
  }

  public int code() {
    return code;
  }

  public String state() {
    return state;
  }
}
