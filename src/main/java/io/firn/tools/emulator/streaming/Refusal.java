package io.firn.tools.emulator.streaming;

/** Ends a request with an error status. Each service words the body in its own way. */
final class Refusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  final int status;
  final String code;

  Refusal(int status, String code, String message) {
    super(message, null, false, false);
    this.status = status;
    this.code = code;
  }

  Refusal(int status, Code code, String message) {
    this(status, code.name(), message);
  }
}
