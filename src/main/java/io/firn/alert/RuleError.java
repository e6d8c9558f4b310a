package io.firn.alert;

/** A rule could not be evaluated on one record. It never costs the record its row. */
final class RuleError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  RuleError(String message) {
    super(Values.cut(message, 500), null, false, false);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
