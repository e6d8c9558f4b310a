package io.firn.common;

import org.apache.kafka.connect.errors.ConnectException;
import org.jspecify.annotations.Nullable;

/**
 * An error, classified once by the code that understands it. The message gives the cause and, when
 * fatal, the remedy. Neither it nor its causes hold a secret.
 */
public class Failure extends ConnectException {
  private static final long serialVersionUID = 1L;

  /** What the caller should do. */
  public enum Kind {
    /** It may pass: an outage, a timeout, an invalidated channel. Back off and start again. */
    TRY_LATER,
    /** As TRY_LATER, where the cause is known to be another writer opening the same channel. */
    CHANNEL_TAKEN,
    /** Only a person can cure it: a revoked key, a missing grant, a wrong setting. */
    FATAL
  }

  private final Kind kind;

  public Failure(Kind kind, String message, @Nullable Throwable cause) {
    super(message, cause);
    this.kind = kind;
  }

  public static Failure fatal(String message) {
    return new Failure(Kind.FATAL, message, null);
  }

  public static Failure fatal(String message, @Nullable Throwable cause) {
    return new Failure(Kind.FATAL, message, cause);
  }

  public static Failure tryLater(String message, @Nullable Throwable cause) {
    return new Failure(Kind.TRY_LATER, message, cause);
  }

  public static Failure tryLater(String message) {
    return new Failure(Kind.TRY_LATER, message, null);
  }

  public Kind kind() {
    return kind;
  }
}
