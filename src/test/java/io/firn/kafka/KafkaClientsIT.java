package io.firn.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.firn.alert.SourceTopics;
import io.firn.alert.SourceTopics.Log;
import io.firn.alert.journal.Journal;
import io.firn.alert.journal.JournalConsumer;
import io.firn.common.Failure;
import io.firn.delivery.source.SourceLogs;
import io.firn.delivery.source.SourceLogs.Identity;
import io.firn.testing.Await;
import io.firn.testing.Cluster;
import io.firn.tools.sandbox.Ports;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** The journal and the source topics, on a real broker. */
class KafkaClientsIT {
  private static final Duration POLL = Duration.ofMillis(100);
  private static Cluster cluster;

  private final String connector = Cluster.unique("clients");
  private final String journalName = "firn-alerts-" + connector;
  private final String topic = Cluster.unique("source");
  private final TopicPartition first = new TopicPartition(topic, 0);

  @BeforeAll
  static void startBroker() throws Exception {
    cluster = Cluster.shared();
  }

  @Test
  void theJournalIsCreatedOnceAndReadBackByOffsetOrInOrder() throws Exception {
    try (Journal journal = clients("firn.alerts.partitions=2").journal();
        Journal second = clients("").journal()) {
      Journal.Topic created = journal.open();
      long week = Duration.ofDays(7).toMillis();
      assertThat(created)
          .isEqualTo(new Journal.Topic(journalName, idOf(journalName), 2, week, true));
      assertThat(second.open())
          .isEqualTo(new Journal.Topic(journalName, created.id(), 2, week, false));
      assertThat(append(journal, 1, "a", "b", "c".repeat(999_999))).containsExactly(0L, 1L, 2L);
      assertThat(append(second, 1, "d")).containsExactly(3L);
      append(journal, 0, "other");

      assertThat(journal.read(1, 2)).hasSize(999_999);
      assertThat(journal.read(1, 1)).asString(UTF_8).isEqualTo("b");
      assertThat(journal.read(1, 4)).isNull();
      assertThat(journal.read(1, 5)).isNull();
      try (JournalConsumer consumer = journal.subscribe()) {
        assertThat(poll(consumer, 1, 1)).startsWith(1L);
        assertThat(consumer.assignment()).containsExactlyInAnyOrder(0, 1);
        assertThat(poll(consumer, 1, 0)).as("after going back").startsWith(0L);
        assertThat(consumer.committed(1)).isNull();
        assertThat(consumer.commit(1, 3)).isTrue();
        assertThat(consumer.committed(1)).isEqualTo(3);

        deleteBefore(new TopicPartition(journalName, 1), 3);
        assertThat(journal.offsets(1)).isEqualTo(new Journal.Offsets(3, 4));
        assertThat(journal.read(1, 1)).isNull();
        assertThat(poll(consumer, 1, 0)).as("after retention").containsExactly(3L);
        assertFatal(() -> poll(consumer, 1, 9), "deleted or truncated");
      }
    }
  }

  @Test
  void aJournalThatIsDeletedOrRecreatedIsNoticedByEveryClient() throws Exception {
    try (Journal journal = clients("firn.kafka.metadata.max.age.ms=200").journal()) {
      journal.open();
      append(journal, 0, "a", "b");
      try (JournalConsumer consumer = journal.subscribe()) {
        poll(consumer, 0, 0);
        delete(journalName);
        // Whether it is gone, or the producer has had the broker put another in its place.
        assertFatal(journal::describe, "was deleted");
        assertFatal(() -> poll(consumer, 0, 2), "was deleted");
      }
      cluster.createTopic(journalName, 1);
      assertFatal(journal::describe, "created again");
      assertFatal(journal::open, "created again");
      assertFatal(() -> append(journal, 0, "c"), "was deleted");
    }
  }

  @Test
  void aTopicThatCannotHoldEntriesIsRefusedWithTheRemedy() throws Exception {
    create(topic, Map.of("cleanup.policy", "compact,delete"));
    create(journalName, Map.of("max.message.bytes", "1000", "retention.ms", "-1"));
    try (Journal compacted = clients("firn.alerts.topic=" + topic).journal();
        Journal small = clients("").journal()) {
      assertFatal(compacted::open, "Set its cleanup.policy to delete");
      assertThat(small.open().retentionMillis()).isEqualTo(Long.MAX_VALUE);
      assertFatal(() -> append(small, 0, "x".repeat(2000)), "max.message.bytes to at least");
    }
  }

  @Test
  void anOutageMayPass() throws Exception {
    String nobody = "firn.kafka.bootstrap.servers=" + Ports.HOST + ":" + Ports.free();
    KafkaClients clients = clients(nobody + " firn.kafka.request.timeout.ms=200 topics=a");
    try (Journal journal = clients.journal();
        SourceTopics topics = clients.sourceTopics()) {
      for (ThrowingCallable call : List.<ThrowingCallable>of(journal::open, topics::subscription)) {
        assertThatThrownBy(call)
            .isInstanceOfSatisfying(
                Failure.class, e -> assertThat(e.kind()).isEqualTo(Failure.Kind.TRY_LATER));
      }
    }
  }

  @Test
  void topicsAreDescribedAsTheyAreNow() throws Exception {
    load("a", "b", "c");
    deleteBefore(first, 1);
    var offsets = Map.of(first, new OffsetAndMetadata(2, "note"));
    cluster.admin().alterConsumerGroupOffsets("connect-" + connector, offsets).all().get();
    var second = new TopicPartition(topic, 1);
    var absent = new TopicPartition("absent", 0);
    try (SourceTopics listed = clients("topics=absent," + topic).sourceTopics();
        SourceTopics matched = clients("topics.regex=" + topic).sourceTopics()) {
      assertThat(listed.subscription())
          .isEqualTo(Map.of(topic, 1))
          .isEqualTo(matched.subscription());
      Map<TopicPartition, Long> positions = Map.of(first, -1L, second, 0L, absent, 0L);
      String id = idOf(topic);
      assertThat(listed.describe(positions)).isEqualTo(Map.of(first, new Log(id, 1, 3)));
      assertThat(listed.describe(Map.of())).isEmpty();
      assertThat(listed.commitMetadata(Set.of(first, second))).isEqualTo(Map.of(first, "note"));

      cluster.admin().createPartitions(Map.of(topic, NewPartitions.increaseTo(2))).all().get();
      Await.equal("a new partition", Map.of(topic, 2), matched::subscription);
      delete(topic);
      assertThat(listed.describe(positions)).isEmpty();
      load("a", "b", "c");
      assertThat(listed.describe(positions).get(first).incarnation()).isNotEqualTo(id);
    }
  }

  @Test
  void aTaskNeedNotReachWhatItWillNeverBeGiven() throws Exception {
    cluster.createTopic(topic, 1);
    Map<String, Object> config =
        Map.of("bootstrap.servers", cluster.bootstrap(), "transactional.id", topic);
    try (var producer =
            new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
        SourceTopics uncommitted = clients("").sourceTopics();
        SourceTopics committed =
            clients("consumer.override.isolation.level=read_committed").sourceTopics()) {
      // Offsets 0 and 1 are a record and its commit, 2 and 3 a record and its abort, and 4 is open.
      producer.initTransactions();
      for (Runnable end :
          List.<Runnable>of(producer::commitTransaction, producer::abortTransaction, () -> {})) {
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(topic, "x")).get();
        end.run();
      }
      assertThat(endWhenAskedTwice(committed, 0)).isEqualTo(4);
      assertThat(endWhenAskedTwice(committed, 1)).isEqualTo(1);
      assertThat(endWhenAskedTwice(uncommitted, 1)).isEqualTo(5);
      try (SourceLogs logs =
          clients("consumer.override.isolation.level=read_committed").sourceLogs()) {
        TopicPartition partition = new TopicPartition(topic, 0);
        assertThat(logs.holdRecords(Map.of(partition, new SourceLogs.Bounds(1, 4))))
            .containsEntry(partition, false);
        assertThat(logs.holdRecords(Map.of(partition, new SourceLogs.Bounds(1, 5)))).isEmpty();
      }

      producer.commitTransaction();
      Await.equal("the record at 4", 6L, () -> endWhenAskedTwice(committed, 1));
      assertThat(endWhenAskedTwice(uncommitted, 5)).isEqualTo(5);
      assertThat(endWhenAskedTwice(uncommitted, -1)).isEqualTo(6);
    }
  }

  @Test
  void withNoTopicIdsAFingerprintTellsARecreatedTopicFromATrimmedOne() throws Exception {
    cluster.createTopic(journalName, 1);
    load();
    assertThat(incarnationSeenByANewTask()).isEqualTo("0");
    load("a", "b", "c");
    assertThat(incarnationSeenByANewTask()).isEqualTo("0");
    load("d", "e");
    deleteBefore(first, 4);
    assertThat(incarnationSeenByANewTask()).as("after retention").isEqualTo("0");
    deleteBefore(first, 5);
    assertThat(incarnationSeenByANewTask()).as("with no record left").isEqualTo("0");

    delete(topic);
    load("a", "b", "c", "d", "e", "f");
    assertThat(incarnationSeenByANewTask()).as("longer, with the same values").isEqualTo("1");
    assertThat(incarnationSeenByANewTask()).isEqualTo("1");
    delete(topic);
    load();
    assertThat(incarnationSeenByANewTask()).as("shorter").isEqualTo("2");
    load("a");
    assertThat(incarnationSeenByANewTask()).isEqualTo("2");
  }

  @Test
  void withNoTopicIdsDeliveryKnowsATopicByOneOfItsRecords() throws Exception {
    load();
    assertThat(identifyWithoutId("")).isEqualTo(new Identity("", true));
    load("a", "b");
    String known = identifyWithoutId("").text();
    load("c");
    assertThat(identifyWithoutId(known)).isEqualTo(new Identity(known, true));
    deleteBefore(first, 2);
    Identity renewed = identifyWithoutId(known);
    assertThat(renewed.same()).isTrue();
    assertThat(renewed.text()).startsWith("0:2:");
    try (SourceLogs upgraded = clients("").sourceLogs()) {
      assertThat(upgraded.identify(Map.of(topic, renewed.text(), "absent", "")))
          .isEqualTo(Map.of(topic, new Identity(idOf(topic), true)));
    }
    delete(topic);
    load("a", "b", "c", "d");
    assertThat(identifyWithoutId(known).same()).isFalse();
    assertThat(identifyWithoutId(renewed.text()).same()).isFalse();
  }

  private Identity identifyWithoutId(String known) throws Exception {
    try (var logs = new KafkaSourceLogs(() -> new ClientConfigs(settings(""), null))) {
      return logs.identify(new TopicDescription(topic, false, describe(topic).partitions()), known);
    }
  }

  /** The topic is described as a service with no ids describes it. */
  private String incarnationSeenByANewTask() throws Exception {
    KafkaSettings settings = settings("");
    try (var identity =
        new TopicIdentity(
            cluster::admin,
            () -> new ClientConfigs(settings, null),
            settings.group(),
            new TopicPartition(journalName, 0))) {
      return identity.incarnation(
          new TopicDescription(topic, false, describe(topic).partitions()), false);
    }
  }

  private long endWhenAskedTwice(SourceTopics topics, long position) {
    topics.describe(Map.of(first, position));
    return topics.describe(Map.of(first, position)).get(first).end();
  }

  private KafkaClients clients(String more) {
    return new KafkaClients(settings(more));
  }

  private KafkaSettings settings(String more) {
    return ClientConfigsTest.settings(
        "name=%s firn.kafka.bootstrap.servers=%s %s"
            .formatted(connector, cluster.bootstrap(), more));
  }

  /** Tries again as a task does, since a new topic may have no leader yet. */
  private static List<Long> append(Journal journal, int partition, String... values) {
    List<Journal.Write> records =
        Arrays.stream(values)
            .map(text -> new Journal.Write(partition, text.getBytes(UTF_8)))
            .toList();
    for (int attempt = 1; ; attempt++) {
      try {
        return journal.append(records);
      } catch (Failure e) {
        if (e.kind() == Failure.Kind.FATAL || attempt == 100) {
          throw e;
        }
      }
    }
  }

  /** The offsets of the first poll that returns any. */
  private static List<Long> poll(JournalConsumer consumer, int partition, long position) {
    List<Journal.Read> reads = new ArrayList<>();
    for (int polls = 0; reads.isEmpty() && polls < 1200; polls++) {
      reads.addAll(consumer.poll(Map.of(partition, position), POLL));
    }
    assertThat(reads).extracting(Journal.Read::partition).containsOnly(partition);
    return reads.stream().map(Journal.Read::offset).toList();
  }

  private static void assertFatal(ThrowingCallable call, String message) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(
            Failure.class, e -> assertThat(e.kind()).isEqualTo(Failure.Kind.FATAL))
        .hasMessageContaining(message);
  }

  /**
   * A new producer each time, since an old one would remember a deleted topic's sequence numbers.
   */
  private void load(String... values) throws Exception {
    cluster.createTopic(topic, 1);
    Map<String, Object> config = Map.of("bootstrap.servers", cluster.bootstrap());
    try (var producer =
        new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
      for (String value : values) {
        producer.send(new ProducerRecord<>(topic, value)).get();
      }
    }
  }

  private static void create(String name, Map<String, String> config) throws Exception {
    cluster
        .admin()
        .createTopics(List.of(new NewTopic(name, 1, (short) 1).configs(config)))
        .all()
        .get();
    Await.until("the topic", () -> !cluster.endOffsets(name).isEmpty());
  }

  private static void delete(String name) throws Exception {
    var id = describe(name).topicId();
    cluster.admin().deleteTopics(List.of(name)).all().get();
    Await.until(
        "the topic to go",
        () ->
            cluster.admin().listTopics().listings().get().stream()
                .noneMatch(listed -> listed.topicId().equals(id)));
  }

  private static void deleteBefore(TopicPartition partition, long offset) throws Exception {
    cluster
        .admin()
        .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset)))
        .all()
        .get();
  }

  private static String idOf(String name) throws Exception {
    return describe(name).topicId().toString();
  }

  private static TopicDescription describe(String name) throws Exception {
    return cluster.admin().describeTopics(List.of(name)).allTopicNames().get().get(name);
  }
}
