package io.firn.alert.expression;

/** A rule could not be evaluated on one record. It never costs the record its row. */
public final class RuleError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public RuleError(String message) {
    super(Values.cut(message, 500), null, false, false);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
