package io.firn.kafka;

import static io.firn.kafka.KafkaErrors.attempt;
import static io.firn.kafka.KafkaErrors.await;
import static java.util.Objects.requireNonNull;

import io.firn.alert.journal.EntryFormat;
import io.firn.alert.journal.Journal;
import io.firn.common.Failure;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeTopicsOptions;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.UnsupportedVersionException;
import org.jspecify.annotations.Nullable;

/**
 * Tries the journal with the logins that a task would use, and changes nothing: it creates no
 * topic, writes no record and joins no group. Each call throws the {@link Failure} that the task
 * would get.
 */
public final class JournalInspector implements AutoCloseable {
  private final KafkaSettings settings;
  private final JournalTopic topic;
  private final Journal journal;
  private final LazyClient<Admin> asProducer;
  private final LazyClient<Admin> asConsumer;

  /**
   * Fails if a worker with these settings would refuse the connector.
   *
   * @param worker the worker's properties, with no config provider references left, if known
   */
  public JournalInspector(KafkaSettings settings, @Nullable Map<String, String> worker) {
    this.settings = settings;
    ClientConfigs configs =
        new ClientConfigs(settings, worker == null ? null : new WorkerProperties(worker)).orThrow();
    topic = new JournalTopic(settings, () -> configs);
    journal = new KafkaJournal(settings, () -> configs);
    asProducer = LazyClient.admin(configs::adminAsProducer);
    asConsumer = LazyClient.admin(configs::sourceAdmin);
  }

  /** The commands that grant all that the journal needs. */
  public static List<String> acls(KafkaSettings settings) {
    String name = settings.journal();
    return Stream.of(
            Acl.toRead(name),
            Acl.toJoin(settings.group()),
            Acl.toWrite(name),
            Acl.toAdminister(name))
        .map(Acl::command)
        .toList();
  }

  /** Null if the topic is missing and Kafka would let the task create it. */
  public Journal.@Nullable Topic describe() {
    Journal.Topic found = topic.find(false);
    if (found == null) {
      topic.create(true);
    }
    return found;
  }

  /** The existing topic's size limits that would stop the task or lose entries, in words. */
  public List<String> sizeProblems() {
    return topic.sizeProblems();
  }

  /** Whether the existing topic has records, and is not this connector's journal. */
  public boolean holdsOtherData(Journal.Topic existing) {
    EntryFormat format = new EntryFormat(settings.connector());
    return IntStream.range(0, existing.partitions())
        .anyMatch(partition -> format.holdsOtherData(journal, partition));
  }

  /**
   * Kafka tells all that a login may do only on a topic that exists. On a missing topic, and on the
   * group, this can only find that the login has no ACL at all.
   */
  public void checkAcls() {
    checkAcl(asProducer, "write to", AclOperation.WRITE, Acl.toWrite(settings.journal()));
    checkAcl(asConsumer, "read", AclOperation.READ, Acl.toRead(settings.journal()));
    String group = settings.group();
    attempt(
        "join the group " + group,
        Acl.toJoin(group),
        () ->
            await(
                asConsumer.get().listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()));
  }

  private void checkAcl(LazyClient<Admin> admin, String verb, AclOperation needed, Acl acl) {
    String name = settings.journal();
    attempt(
        verb + " the journal " + name,
        acl,
        () -> {
          Set<AclOperation> allowed = allowed(admin.get(), name);
          if (allowed != null && !allowed.contains(needed)) {
            throw new TopicAuthorizationException(Set.of(name));
          }
          return allowed;
        });
  }

  /** Null if Kafka does not tell. */
  private static @Nullable Set<AclOperation> allowed(Admin admin, String name) {
    var options = new DescribeTopicsOptions().includeAuthorizedOperations(true);
    try {
      var described = await(admin.describeTopics(List.of(name), options).allTopicNames());
      return requireNonNull(described.get(name)).authorizedOperations();
    } catch (UnknownTopicOrPartitionException | UnsupportedVersionException e) {
      return null;
    }
  }

  @Override
  public void close() {
    asProducer.close();
    asConsumer.close();
    journal.close();
    topic.close();
  }
}
