package io.firn.delivery.source;

import io.firn.common.Failure;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * Which topic the tokens on one table belong to. That is kept in Snowflake, since Kafka deletes a
 * topic's group offsets with it. With nothing on record, the tokens are trusted. Thread-safe.
 */
public final class IdentityRecord {
  /** For so long the opening of one channel stands for the topic's other partitions. */
  private static final long FRESH_MILLIS = Duration.ofMinutes(1).toMillis();

  /** Snowflake drops a channel that has been idle for 30 days. */
  private static final long RENEWAL_MILLIS = Duration.ofHours(1).toMillis();

  private record Written(String identity, long at) {}

  private final SourceLogs logs;
  private final String topic;
  private final TopicSettings settings;
  private final Supplier<List<String>> read;
  private final Consumer<String> write;
  private volatile Written written = new Written("", Long.MIN_VALUE / 2);

  public IdentityRecord(
      SourceLogs logs,
      String topic,
      TopicSettings settings,
      Supplier<List<String>> read,
      Consumer<String> write) {
    this.logs = logs;
    this.topic = topic;
    this.settings = settings;
    this.read = read;
    this.write = write;
  }

  /** Whether {@link #verify} should be called although no channel is being opened. */
  public boolean needsRenewal(String identity, long now) {
    return !isWritten(identity, now - RENEWAL_MILLIS);
  }

  private boolean isWritten(String identity, long since) {
    Written last = written;
    return last.identity().equals(identity) && last.at() > since;
  }

  /** Fails if another topic is on record, and otherwise records this one. It blocks. */
  public synchronized void verify(String identity, long now) {
    if (isWritten(identity, now - FRESH_MILLIS)) {
      return;
    }
    for (String recorded : read.get()) {
      if (!recorded.equals(identity)) {
        SourceLogs.Identity found = compare(recorded);
        String restored = settings.restored();
        if (!found.same() && (restored == null || !compare(restored).same())) {
          throw SourceFailures.recreated(topic, settings.generation(), found.text());
        }
      }
    }
    if (!identity.isEmpty()) {
      write.accept(identity);
    }
    written = new Written(identity, now);
  }

  private SourceLogs.Identity compare(String identity) {
    SourceLogs.Identity found = logs.identify(Map.of(topic, identity)).get(topic);
    if (found == null) {
      throw Failure.tryLater("Topic " + topic + " does not exist");
    }
    return found;
  }
}
