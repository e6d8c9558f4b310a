package io.firn.kafka;

import static io.firn.kafka.KafkaErrors.attempt;
import static io.firn.kafka.KafkaErrors.await;
import static java.util.Objects.requireNonNull;

import io.firn.alert.journal.Journal;
import io.firn.common.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.InvalidTopicException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;

/** The admin client's calls about the journal's topic. Thread-safe. */
final class JournalTopic implements AutoCloseable {
  /** Kafka's default, which is room for any entry. */
  private static final int MAX_MESSAGE_BYTES = 1_048_588;

  private static final String RETENTION = Long.toString(Duration.ofDays(7).toMillis());
  private static final Map<String, String> CONFIG =
      Map.of(
          "cleanup.policy",
          "delete",
          "retention.ms",
          RETENTION,
          "retention.bytes",
          "-1",
          "max.message.bytes",
          Integer.toString(MAX_MESSAGE_BYTES));

  /** For a service such as Event Hubs, whose size limits are not a topic's to set. */
  private static final Map<String, String> CONFIG_WITHOUT_SIZES =
      Map.of("cleanup.policy", "delete", "retention.ms", RETENTION);

  private final String name;
  private final int partitions;
  private final LazyClient<Admin> admin;

  JournalTopic(KafkaSettings settings, Supplier<ClientConfigs> configs) {
    name = settings.journal();
    partitions = settings.partitions();
    admin = LazyClient.admin(() -> configs.get().journalAdmin());
  }

  /** Null if the broker that was asked knows no such topic. Fails if it is compacted. */
  Journal.@Nullable Topic find(boolean created) {
    return attempt(
        "describe the journal " + name,
        Acl.toAdminister(name),
        () -> {
          try {
            TopicDescription topic =
                requireNonNull(
                    await(admin.get().describeTopics(List.of(name)).allTopicNames()).get(name));
            Config config = config();
            refuseCompaction(config);
            return new Journal.Topic(
                name,
                TopicIdentity.id(topic),
                topic.partitions().size(),
                retention(config),
                created);
          } catch (UnknownTopicOrPartitionException e) {
            return null;
          }
        });
  }

  /** Empty if the login may not read it, or the service does not tell. */
  private Config config() {
    ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, name);
    try {
      return requireNonNull(await(admin.get().describeConfigs(List.of(topic)).all()).get(topic));
    } catch (AuthorizationException | UnsupportedVersionException | InvalidRequestException e) {
      return new Config(List.of());
    }
  }

  private void refuseCompaction(Config config) {
    if (value(config, "cleanup.policy").toLowerCase(Locale.ROOT).contains("compact")) {
      throw Failure.fatal(
          "The journal %s is compacted, and its records have no keys. Set its cleanup.policy to delete, or name a new topic in %s."
              .formatted(name, KafkaSettings.TOPIC));
    }
  }

  /** What is wrong with the existing topic's limits, each with the remedy. */
  List<String> sizeProblems() {
    Config config = attempt("describe the journal " + name, Acl.toAdminister(name), this::config);
    List<String> problems = new ArrayList<>();
    String largest = value(config, "max.message.bytes");
    if (largest.matches("\\d+") && Long.parseLong(largest) < 1_000_000) {
      problems.add(tooSmall(name));
    }
    if (value(config, "retention.bytes").matches("\\d+")) {
      problems.add(
          "The size limit of %s could remove entries that are still needed. Set its retention.bytes to -1."
              .formatted(name));
    }
    return problems;
  }

  static String tooSmall(String name) {
    return "The journal %s refuses large entries. Set its max.message.bytes to at least %d."
        .formatted(name, MAX_MESSAGE_BYTES);
  }

  private static long retention(Config config) {
    String millis = value(config, "retention.ms");
    if (!millis.matches("-?\\d+")) {
      return Duration.ofHours(1).toMillis();
    }
    return millis.startsWith("-") ? Long.MAX_VALUE : Long.parseLong(millis);
  }

  private static String value(Config config, String key) {
    ConfigEntry entry = config.get(key);
    return entry == null || entry.value() == null ? "" : entry.value();
  }

  /**
   * Returns false if someone else has just created it.
   *
   * @param validateOnly whether only to ask Kafka if it would
   */
  boolean create(boolean validateOnly) {
    CreateTopicsOptions options = new CreateTopicsOptions().validateOnly(validateOnly);
    return attempt(
        "create the journal " + name,
        Acl.toAdminister(name),
        () -> {
          try {
            createWithAcceptedConfig(options);
            return true;
          } catch (TopicExistsException e) {
            return false;
          } catch (ApiException e) {
            throw isRefusal(e) ? refused(e) : e;
          }
        });
  }

  private void createWithAcceptedConfig(CreateTopicsOptions options) {
    try {
      create(CONFIG, options);
    } catch (ApiException e) {
      if (!isRefusal(e)) {
        throw e;
      }
      create(CONFIG_WITHOUT_SIZES, options);
    }
  }

  private void create(Map<String, String> config, CreateTopicsOptions options) {
    NewTopic topic = new NewTopic(name, Optional.of(partitions), Optional.empty()).configs(config);
    try {
      await(admin.get().createTopics(List.of(topic), options).all());
    } catch (UnsupportedVersionException e) {
      // A request from before Kafka 2.4 cannot ask for the default replication. Event Hubs shows
      // one broker, and replicates by itself.
      short replicas = (short) Math.min(3, await(admin.get().describeCluster().nodes()).size());
      topic = new NewTopic(name, partitions, replicas).configs(config);
      await(admin.get().createTopics(List.of(topic), options).all());
    }
  }

  /** Kafka 4 made the errors of login and of ACLs kinds of InvalidConfigurationException. */
  private static boolean isRefusal(ApiException e) {
    return List.of(
            InvalidConfigurationException.class,
            InvalidPartitionsException.class,
            InvalidReplicationFactorException.class,
            InvalidRequestException.class,
            InvalidTopicException.class,
            PolicyViolationException.class)
        .contains(e.getClass());
  }

  private Failure refused(ApiException e) {
    return Failure.fatal(
        "Firn cannot create the journal %s: %s Create it yourself, with %d partitions, cleanup.policy=delete and 7 days' retention, or name another topic in %s."
            .formatted(name, KafkaErrors.describe(e), partitions, KafkaSettings.TOPIC));
  }

  /** Throws Kafka's own exception. */
  Journal.Offsets offsets(int partition) {
    TopicPartition key = new TopicPartition(name, partition);
    // The start is asked for first, so that it is never past the end.
    long start = offset(key, OffsetSpec.earliest());
    return new Journal.Offsets(start, offset(key, OffsetSpec.latest()));
  }

  private long offset(TopicPartition partition, OffsetSpec which) {
    return await(admin.get().listOffsets(Map.of(partition, which)).partitionResult(partition))
        .offset();
  }

  @Override
  public void close() {
    admin.close();
  }
}
