package io.firn.kafka;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.firn.common.Failure;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.GroupAuthorizationException;
import org.apache.kafka.common.errors.InconsistentGroupProtocolException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.InvalidGroupIdException;
import org.apache.kafka.common.errors.InvalidSessionTimeoutException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;

/** Turns what Kafka's clients throw into a {@link Failure}. */
final class KafkaErrors {
  /** How long a consumer's or producer's call may block. */
  static final Duration TIMEOUT = Duration.ofSeconds(15);

  static final String WHERE_SETTINGS_ARE =
      "Firn's clients take the worker's producer., consumer. and admin. settings, then the connector's overrides, then firn.kafka.*.";

  private KafkaErrors() {}

  /**
   * Runs calls to Kafka.
   *
   * @param action completes "Firn cannot", as in "write to the journal"
   * @param acl the ACL that the calls need
   */
  static <T extends @Nullable Object> T attempt(String action, Acl acl, Supplier<T> calls) {
    try {
      return calls.get();
    } catch (Failure e) {
      throw e;
    } catch (KafkaException | IllegalStateException e) {
      // A client throws IllegalStateException once it is closed.
      throw classify(action, acl, e);
    }
  }

  private static Failure classify(String action, Acl acl, RuntimeException e) {
    String start = "Firn cannot " + action + ": ";
    if (e instanceof AuthorizationException) {
      Acl missing =
          e instanceof GroupAuthorizationException denied && denied.groupId() != null
              ? Acl.toJoin(denied.groupId())
              : acl;
      return Failure.fatal(
          start
              + "Kafka denies it. Grant this ACL, with that client's login in place of "
              + missing.client()
              + ": "
              + missing.command());
    }
    if (e instanceof AuthenticationException) {
      return Failure.fatal(start + describe(e) + " Correct the login. " + WHERE_SETTINGS_ARE);
    }
    if (e instanceof InvalidTopicException) {
      return Failure.fatal(start + describe(e) + " Correct the topic's name.");
    }
    if (e instanceof InvalidSessionTimeoutException) {
      return Failure.fatal(start + describe(e) + " Set firn.kafka.session.timeout.ms within it.");
    }
    if (e instanceof InconsistentGroupProtocolException || e instanceof InvalidGroupIdException) {
      return Failure.fatal(
          start + describe(e) + " Stop whatever else uses that group, or rename the connector.");
    }
    if (e instanceof UnsupportedVersionException) {
      return Failure.fatal(start + describe(e) + " Rules need brokers that support this.");
    }
    return new Failure(Failure.Kind.TRY_LATER, start + describe(e), e);
  }

  static String describe(RuntimeException e) {
    String message = e.getMessage() == null ? "" : " (" + e.getMessage() + ")";
    return e.getClass().getSimpleName() + message + ".";
  }

  static Failure closed() {
    return Failure.tryLater("Firn's Kafka clients are closed.");
  }

  /** Throws Kafka's own exception. The clients time out long before this does. */
  static <T> T await(Future<T> answer) {
    try {
      return answer.get(5, MINUTES);
    } catch (ExecutionException e) {
      throw e.getCause() instanceof KafkaException cause ? cause : new KafkaException(e.getCause());
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } catch (java.util.concurrent.TimeoutException e) {
      throw new TimeoutException("Kafka did not answer.", e);
    }
  }
}
