package io.firn.alert.file;

/**
 * Something wrong with a file. A config may name any path on the worker, and anyone who may edit a
 * config sees its errors. So the message quotes nothing from a file that is not known to be a rule,
 * and the exception has no cause, whose message might.
 */
final class FileProblem extends RuntimeException {
  private static final long serialVersionUID = 1L;

  FileProblem(Object file, String message) {
    super(file + ": " + message, null, false, false);
  }

  FileProblem(Object file, long line, String message) {
    this(file + ", line " + line, message);
  }

  @Override
  public String getMessage() {
    return String.valueOf(super.getMessage());
  }
}
