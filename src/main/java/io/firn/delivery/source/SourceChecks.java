package io.firn.delivery.source;

import static java.util.Objects.requireNonNull;

import io.firn.alert.Alerting;
import io.firn.common.Backoff;
import io.firn.common.Failure;
import io.firn.delivery.source.SourceLogs.Bounds;
import io.firn.delivery.source.SourceLogs.Identity;
import io.firn.delivery.source.SourcePartition.Question;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Confirms, between fetching and appending, that a task's records are what it takes them for. A
 * record does not say which topic of its name it came from, nor whether it is part of a
 * transaction, nor why the offset before it is missing. So its row and its matches wait for a check
 * that began after it was put. One check covers all partitions, and one runs at a time.
 *
 * <p>The task thread calls everything but {@link Check#ask}.
 */
public final class SourceChecks {
  /** Completes a sentence about a connector that has no Kafka clients of its own. */
  public static final String NOT_CHECKED =
      "notices a recreated topic only while it is shorter than the old one. It does not notice"
          + " aborted transactions, records that retention or auto.offset.reset passes over, or a"
          + " position that has expired, and it reports the last dead letters again after a restart."
          + " To turn these checks on, set firn.kafka.bootstrap.servers and the login.";

  private static final Logger log = LoggerFactory.getLogger(SourceChecks.class);
  private static final Backoff RETRY = new Backoff(100, 5_000);

  /** A check costs in proportion to the topics' partitions, so more of them space it out. */
  private static final long INTERVAL_MILLIS = 200;

  /** While a match waits, since the wait adds to the time until its alert. */
  private static final long MATCH_INTERVAL_MILLIS = 10;

  private static final long PARTITIONS_PER_MILLI = 2;

  /** With more partitions a check costs more, so more rows gather for each. */
  private static final long MORE_BYTES_PER_PARTITION = 10_000;

  /** How often partitions that give no records are checked. */
  private static final long PERIOD_MILLIS = 5_000;

  /** Each search fetches a batch of records, and rows wait meanwhile. */
  private static final int MOST_SEARCHES = 50;

  private static final int LAST_OFFSETS_READ_PER_TOPIC = 4;

  private final Function<String, TopicSettings> settings;
  private final Duration retryTimeout;
  private final int bytesPerCheck;
  private final Set<SourcePartition> partitions = new LinkedHashSet<>();
  private final Set<SourcePartition> wanted = new LinkedHashSet<>();
  private final Map<String, String> identities = new HashMap<>();
  private final Set<String> recreated = new HashSet<>();
  private @Nullable SourceLogs logs;
  private String group = "";
  private boolean everAnswered;
  private boolean running;
  private int failures;
  private long bytesWaiting;
  private long firstAskedAt = Long.MAX_VALUE;
  private long beganAt = Long.MIN_VALUE;
  private long retryAt = Long.MIN_VALUE;
  private long periodicAt = Long.MIN_VALUE;

  /**
   * Without logs to ask, nothing is checked.
   *
   * @param bytesPerCheck so many bytes of rows bring the next check forward
   */
  public SourceChecks(
      @Nullable SourceLogs logs,
      Function<String, TopicSettings> settings,
      Duration retryTimeout,
      int bytesPerCheck) {
    this.bytesPerCheck = bytesPerCheck;
    this.logs = logs;
    this.settings = settings;
    this.retryTimeout = retryTimeout;
  }

  /**
   * Begins to follow an assigned partition.
   *
   * @param table a word that changes when the partition's rows go to another table
   * @param waitingAt gives the consumer's position if the rows have reached it, and otherwise -1
   */
  public SourcePartition open(
      TopicPartition id, String table, Alerting.Partition alerts, LongSupplier waitingAt) {
    SourcePartition partition =
        new SourcePartition(id, this, settings.apply(id.topic()), table, alerts, waitingAt);
    partitions.add(partition);
    partition.wasRead();
    return partition;
  }

  void closed(SourcePartition partition) {
    partitions.remove(partition);
    wanted.remove(partition);
  }

  boolean enabled() {
    return logs != null;
  }

  void want(SourcePartition partition) {
    wanted.add(partition);
  }

  String group() {
    return group;
  }

  boolean wasRecreated(String topic) {
    return recreated.contains(topic);
  }

  /** That of the topic which the task is reading, or empty if it has none. */
  public String identity(String topic) {
    return identities.getOrDefault(topic, "");
  }

  /** The failure for a topic that is found to be another while the task is reading it. */
  Failure failAsRecreated(String topic, String identity) {
    recreated.add(topic);
    return SourceFailures.recreated(topic, settings.apply(topic).generation(), identity);
  }

  /** Whether anything waits for a check, so that the next put should come soon. */
  public boolean busy() {
    return enabled() && failures == 0 && (running || !wanted.isEmpty());
  }

  /**
   * The check that is due, if any. The caller has it asked, and gives it to {@link #finish}.
   *
   * @param bytes those of the rows that were made since the last call
   * @param bufferLimit the check begins well before waiting rows fill the task's buffer
   */
  public @Nullable Check begin(long bytes, long bufferLimit, boolean matchesWait, long now) {
    bytesWaiting += bytes;
    boolean periodic = now >= periodicAt;
    if (logs == null
        || running
        || now < dueAt(bufferLimit, matchesWait)
        || (periodic ? partitions : wanted).isEmpty()) {
      return null;
    }
    if (periodic) {
      periodicAt = now + PERIOD_MILLIS;
      identities
          .keySet()
          .retainAll(partitions.stream().map(p -> p.id.topic()).collect(Collectors.toSet()));
    }
    Check check = new Check(logs);
    for (SourcePartition partition : periodic ? partitions : wanted) {
      Question question = partition.ask(periodic);
      check.questions.add(question);
      check.known.put(partition.id.topic(), identity(partition.id.topic()));
      long unsearched = partition.unsearchedFrom(question.idleAt());
      if (unsearched >= 0) {
        check.searchFrom.put(partition.id, unsearched);
      }
    }
    wanted.clear();
    bytesWaiting = 0;
    running = true;
    firstAskedAt = Math.min(firstAskedAt, now);
    beganAt = now;
    return check;
  }

  private long dueAt(long bufferLimit, boolean matchesWait) {
    long enough = bytesPerCheck + MORE_BYTES_PER_PARTITION * partitions.size();
    if (bytesWaiting > Math.min(enough, bufferLimit / 3)) {
      return retryAt;
    }
    long interval = matchesWait ? MATCH_INTERVAL_MILLIS : INTERVAL_MILLIS;
    return Math.max(retryAt, beganAt + interval + partitions.size() / PARTITIONS_PER_MILLI);
  }

  /** Lets go the rows and matches that the check has confirmed, or fails the task. */
  public void finish(Check check, long now) {
    running = false;
    List<Question> questions =
        check.questions.stream().filter(each -> partitions.contains(each.partition())).toList();
    if (check.failure != null) {
      questions.forEach(question -> question.partition().unanswered(question));
      failed(check.failure, now);
      return;
    }
    everAnswered = true;
    group = check.group;
    check.topics.forEach(this::compare);
    boolean complete = true;
    for (Question question : questions) {
      TopicPartition id = question.partition().id;
      Bounds bounds = check.bounds.get(id);
      Boolean transactional = check.transactional.get(id);
      if (Boolean.TRUE.equals(transactional)) {
        throw SourceFailures.transactional(id);
      }
      if (!check.topics.containsKey(id.topic())
          || (question.needsBounds() && bounds == null)
          || (check.refusesTransactions
              && question.mayBeTransactional()
              && transactional == null)) {
        question.partition().unanswered(question);
        complete = false;
        continue;
      }
      question.partition().answered(question, bounds, check.committed.get(id));
      Boolean holdsRecord = check.holdRecords.get(id);
      if (holdsRecord != null) {
        Bounds range = requireNonNull(check.searched.get(id));
        question.partition().searched(question.idleAt(), range, holdsRecord);
      }
    }
    failures = 0;
    if (!complete) {
      retryAt = now + RETRY.millis(2);
    }
  }

  private void compare(String topic, Identity identity) {
    if (!identity.same()) {
      throw failAsRecreated(topic, identity.text());
    }
    identities.put(topic, identity.text());
  }

  private void failed(Failure failure, long now) {
    boolean fatal = failure.kind() == Failure.Kind.FATAL;
    if (fatal && !everAnswered) {
      log.warn(
          "This connector has no Kafka clients of its own, so it {} The cause: {}",
          NOT_CHECKED,
          failure.getMessage());
      logs = null;
      return;
    }
    if (fatal) {
      throw failure;
    }
    if (!everAnswered && now - firstAskedAt >= retryTimeout.toMillis()) {
      throw Failure.fatal(
          "Kafka answers the task's consumer, but not Firn's own clients. Give them the brokers as firn.kafka.bootstrap.servers. The last error: "
              + failure.getMessage(),
          failure);
    }
    retryAt = now + RETRY.millis(++failures);
    log.warn("Rows wait, since their topics could not be checked: {}", failure.getMessage());
  }

  /** One round of questions, and once it has been asked their answers. */
  public static final class Check {
    private final SourceLogs logs;
    private final List<Question> questions = new ArrayList<>();
    private final Map<String, String> known = new HashMap<>();
    private final Map<TopicPartition, Long> searchFrom = new HashMap<>();

    private final Map<TopicPartition, Bounds> searched = new HashMap<>();
    private final Map<TopicPartition, Boolean> transactional = new HashMap<>();
    private Map<String, Identity> topics = Map.of();
    private Map<TopicPartition, OffsetAndMetadata> committed = Map.of();
    private Map<TopicPartition, Bounds> bounds = Map.of();
    private Map<TopicPartition, Boolean> holdRecords = Map.of();
    private boolean refusesTransactions;
    private String group = "";
    private @Nullable Failure failure;

    private Check(SourceLogs logs) {
      this.logs = logs;
    }

    /** Blocks, so the task thread leaves it to another. */
    public void ask() {
      try {
        topics = logs.identify(known);
        group = logs.group();
        // Before the bounds, so that an offset past the end is not just a newer one.
        committed = logs.committed(where(Question::first));
        bounds = logs.bounds(where(Question::needsBounds));
        refusesTransactions = logs.readsAbortedByDefault();
        if (refusesTransactions) {
          transactional.putAll(logs.transactional(where(Question::mayBeTransactional)));
          findMarkers();
        }
        searchAfterIdlePositions();
      } catch (Failure e) {
        failure = e;
      } catch (RuntimeException | Error e) {
        failure = Failure.fatal("Unexpected error: " + e, e);
      }
    }

    private Set<TopicPartition> where(Predicate<Question> condition) {
      return questions.stream()
          .filter(condition)
          .map(question -> question.partition().id)
          .filter(id -> topics.get(id.topic()) != null && topics.get(id.topic()).same())
          .collect(Collectors.toCollection(LinkedHashSet::new));
    }

    /**
     * A broker forgets a producer after a day. But a log whose last offset is no record ends in a
     * transaction's marker, since compaction spares the segment that is being written.
     */
    private void findMarkers() {
      Map<String, Integer> perTopic = new HashMap<>();
      Map<TopicPartition, Bounds> lastOffsets = new HashMap<>();
      for (TopicPartition id : where(Question::first)) {
        Bounds log = bounds.get(id);
        if (log != null
            && log.start() < log.end()
            && perTopic.merge(id.topic(), 1, Integer::sum) <= LAST_OFFSETS_READ_PER_TOPIC) {
          lastOffsets.put(id, new Bounds(log.end() - 1, log.end()));
        }
      }
      logs.holdRecords(lastOffsets)
          .forEach((id, isRecord) -> transactional.merge(id, !isRecord, Boolean::logicalOr));
    }

    /**
     * After a last record at 7 and a marker at 8, the task stays at 8. When retention then moves
     * the log's start to 9, only having looked beforehand can tell that nothing was lost.
     */
    private void searchAfterIdlePositions() {
      searchFrom.forEach(
          (id, from) -> {
            Bounds log = bounds.get(id);
            if (log != null
                && log.start() <= from
                && from < log.end()
                && searched.size() < MOST_SEARCHES) {
              searched.put(id, new Bounds(from, log.end()));
            }
          });
      holdRecords = logs.holdRecords(searched);
    }
  }
}
