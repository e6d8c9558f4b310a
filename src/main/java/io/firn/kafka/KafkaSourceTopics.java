package io.firn.kafka;

import static io.firn.kafka.KafkaErrors.attempt;
import static io.firn.kafka.KafkaErrors.await;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import io.firn.alert.SourceTopics;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.ListOffsetsResult;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** Asks the brokers about the connector's topics, with the login of the task's consumer. */
final class KafkaSourceTopics implements SourceTopics {
  /**
   * For so long, {@link #describe} takes the topics from a {@link #subscription} just before it.
   */
  private static final Duration SAME_MOMENT = Duration.ofMillis(50);

  private final Supplier<ClientConfigs> configs;
  private final LazyClient<Admin> admin;
  private final RecordReader reader;
  private final TopicIdentity identity;
  private final ReachableEnds reachableEnds;
  private final Supplier<List<String>> subscribed;
  private final Map<TopicPartition, Long> lastEnds = new HashMap<>();
  private Map<String, TopicDescription> lastSubscription = Map.of();
  private long lastSubscriptionNanos;

  KafkaSourceTopics(KafkaSettings settings, Supplier<ClientConfigs> configs) {
    this.configs = configs;
    admin = LazyClient.admin(() -> configs.get().sourceAdmin());
    reader = new RecordReader(() -> configs.get().reader(configs.get().sinkIsolation()));
    identity =
        new TopicIdentity(
            admin::get, configs, settings.group(), new TopicPartition(settings.journal(), 0));
    reachableEnds = new ReachableEnds(reader);
    Pattern regex = settings.regex();
    subscribed =
        regex == null
            ? settings::topics
            : Suppliers.memoizeWithExpiration(() -> matching(regex), 30, SECONDS);
  }

  private List<String> matching(Pattern regex) {
    return await(admin.get().listTopics().names()).stream()
        .filter(regex.asMatchPredicate())
        .toList();
  }

  @Override
  public Map<String, Integer> subscription() {
    lastSubscription = call(() -> existing(admin.get(), subscribed.get()));
    lastSubscriptionNanos = System.nanoTime();
    return lastSubscription.values().stream()
        .collect(toMap(TopicDescription::name, topic -> topic.partitions().size()));
  }

  static Map<String, TopicDescription> existing(Admin admin, Collection<String> topics) {
    Map<String, TopicDescription> found = new HashMap<>();
    admin
        .describeTopics(topics)
        .topicNameValues()
        .forEach(
            (name, answer) ->
                attempt(
                    "describe the topic " + name,
                    Acl.toRead(name),
                    () -> {
                      try {
                        return found.put(name, await(answer));
                      } catch (UnknownTopicOrPartitionException e) {
                        return null;
                      }
                    }));
    return found;
  }

  @Override
  public Map<TopicPartition, Log> describe(Map<TopicPartition, Long> positions) {
    return call(() -> reachableEnds.apply(logs(positions.keySet()), positions));
  }

  private Map<TopicPartition, Log> logs(Set<TopicPartition> partitions) {
    List<String> names = partitions.stream().map(TopicPartition::topic).distinct().toList();
    Map<String, TopicDescription> topics =
        System.nanoTime() - lastSubscriptionNanos < SAME_MOMENT.toNanos()
                && lastSubscription.keySet().containsAll(names)
            ? lastSubscription
            : existing(admin.get(), names);
    List<TopicPartition> present =
        partitions.stream().filter(partition -> exists(partition, topics)).toList();
    ListOffsetsResult starts = listOffsets(present, OffsetSpec.earliest());
    ListOffsetsResult ends = listOffsets(present, OffsetSpec.latest());
    Map<TopicPartition, Log> logs = new HashMap<>();
    present.stream()
        .collect(groupingBy(TopicPartition::topic))
        .forEach(
            (name, ofTopic) -> {
              boolean shorter =
                  ofTopic.stream()
                      .anyMatch(each -> offset(ends, each) < lastEnds.getOrDefault(each, 0L));
              String incarnation = identity.incarnation(requireNonNull(topics.get(name)), shorter);
              for (TopicPartition each : ofTopic) {
                logs.put(each, new Log(incarnation, offset(starts, each), offset(ends, each)));
                lastEnds.put(each, offset(ends, each));
              }
            });
    return logs;
  }

  private static boolean exists(TopicPartition partition, Map<String, TopicDescription> topics) {
    TopicDescription topic = topics.get(partition.topic());
    return topic != null && partition.partition() < topic.partitions().size();
  }

  private ListOffsetsResult listOffsets(List<TopicPartition> partitions, OffsetSpec which) {
    return admin
        .get()
        .listOffsets(
            partitions.stream().collect(toMap(partition -> partition, partition -> which)),
            new ListOffsetsOptions(configs.get().sinkIsolation()));
  }

  private static long offset(ListOffsetsResult offsets, TopicPartition partition) {
    return await(offsets.partitionResult(partition)).offset();
  }

  @Override
  public Map<TopicPartition, String> commitMetadata(Set<TopicPartition> partitions) {
    return Maps.transformValues(
        committed(admin.get(), configs.get().sinkGroup(), partitions), OffsetAndMetadata::metadata);
  }

  static Map<TopicPartition, OffsetAndMetadata> committed(
      Admin admin, String group, Set<TopicPartition> partitions) {
    Map<TopicPartition, OffsetAndMetadata> offsets =
        attempt(
            "read the connector's committed offsets",
            Acl.toJoin(group),
            () -> await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata()));
    Map<TopicPartition, OffsetAndMetadata> found = new HashMap<>();
    for (TopicPartition partition : partitions) {
      OffsetAndMetadata offset = offsets.get(partition);
      if (offset != null) {
        found.put(partition, offset);
      }
    }
    return found;
  }

  private static <T> T call(Supplier<T> calls) {
    return attempt("look at the connector's topics", Acl.toRead("TOPIC"), calls);
  }

  @Override
  public void close() {
    identity.close();
    reader.close();
    admin.close();
  }
}
