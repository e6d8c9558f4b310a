package io.firn.tools.emulator.channel;

/** Ends a request with an error status. Each service words the body in its own way. */
public final class RequestError extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public final int status;
  public final String code;

  public RequestError(int status, String code, String message) {
    super(message, null, false, false);
    this.status = status;
    this.code = code;
  }

  public RequestError(int status, StatusCode code, String message) {
    this(status, code.name(), message);
  }
}
