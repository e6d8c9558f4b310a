package io.firn.kafka;

import static io.firn.kafka.KafkaErrors.attempt;
import static io.firn.kafka.KafkaErrors.await;
import static java.util.Objects.requireNonNullElse;

import io.firn.alert.journal.Journal;
import io.firn.alert.journal.JournalConsumer;
import io.firn.common.Failure;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.InvalidRecordException;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordBatchTooLargeException;
import org.apache.kafka.common.errors.RecordTooLargeException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicAuthorizationException;
import org.apache.kafka.common.utils.Utils;
import org.jspecify.annotations.Nullable;

/** The journal as a real topic. */
final class KafkaJournal implements Journal {
  /**
   * Brokers hear of a new topic one by one, so a topic is missing only after several have said so.
   */
  private static final int LOOKUPS = 10;

  private static final long MILLIS_BETWEEN_LOOKUPS = 200;

  private final String name;
  private final Supplier<ClientConfigs> configs;
  private final JournalTopic topic;
  private final LazyClient<Producer<byte[], byte[]>> producer;
  private final RecordReader reader;
  private final Set<KafkaJournalConsumer> consumers = ConcurrentHashMap.newKeySet();

  /** An offset that each partition's end is known to have reached. */
  private final Map<Integer, Long> knownEnds = new ConcurrentHashMap<>();

  private volatile @Nullable String idAtOpen;

  KafkaJournal(KafkaSettings settings, Supplier<ClientConfigs> configs) {
    this.configs = configs;
    name = settings.journal();
    topic = new JournalTopic(settings, configs);
    producer =
        new LazyClient<>(
            () -> new KafkaProducer<>(configs.get().producer()), made -> made.close(Duration.ZERO));
    reader = new RecordReader(() -> configs.get().reader(IsolationLevel.READ_UNCOMMITTED));
  }

  @Override
  public Topic open() {
    if (idAtOpen != null) {
      return describe();
    }
    Topic found = topic.find(false);
    if (found == null) {
      found = findPatiently(topic.create(false));
    }
    if (found == null) {
      throw Failure.tryLater("Kafka does not show the new journal " + name + " yet.");
    }
    idAtOpen = found.id();
    return found;
  }

  @Override
  public Topic describe() {
    Topic found = findPatiently(false);
    if (found == null) {
      throw lost("was deleted");
    }
    if (!found.id().equals(idAtOpen)) {
      throw lost("was deleted and created again");
    }
    return found;
  }

  private @Nullable Topic findPatiently(boolean created) {
    Topic found = topic.find(created);
    for (int lookups = 1; found == null && lookups < LOOKUPS; lookups++) {
      Utils.sleep(MILLIS_BETWEEN_LOOKUPS);
      found = topic.find(created);
    }
    return found;
  }

  Failure lost(String how) {
    return Failure.fatal(
        "The journal %s %s while the connector ran. The rules' windows, and any alerts in it that were not yet delivered, are lost. Restart the connector and its tasks to go on with a new journal."
            .formatted(name, how));
  }

  @Override
  public List<Long> append(List<Write> records) {
    Map<Integer, Long> endsBefore = Map.copyOf(knownEnds);
    List<Long> offsets = call("write to", Acl.toWrite(name), () -> send(records));
    for (int i = 0; i < records.size(); i++) {
      int partition = records.get(i).partition();
      // A producer cannot be told not to create topics, so a broker may put an empty topic in place
      // of a deleted one. A record that gets offset 0 after one that got 41 shows that.
      if (offsets.get(i) < endsBefore.getOrDefault(partition, 0L)) {
        throw lost("was deleted or truncated");
      }
      knownEnds.merge(partition, offsets.get(i) + 1, Math::max);
    }
    return offsets;
  }

  private List<Long> send(List<Write> records) {
    try {
      List<Future<RecordMetadata>> sent = new ArrayList<>();
      for (Write record : records) {
        Future<RecordMetadata> answer =
            producer
                .get()
                .send(new ProducerRecord<>(name, record.partition(), null, record.value()));
        if (answer.isDone()) {
          // If this send timed out waiting for metadata, each of the others would too.
          await(answer);
        }
        sent.add(answer);
      }
      return sent.stream().map(answer -> await(answer).offset()).toList();
    } catch (RecordTooLargeException | RecordBatchTooLargeException e) {
      throw Failure.fatal(JournalTopic.tooSmall(name));
    } catch (InvalidRecordException e) {
      throw Failure.fatal(
          "The journal %s refuses an entry: %s Its records have no keys and no schema, so set its cleanup.policy to delete and turn off any validation."
              .formatted(name, KafkaErrors.describe(e)));
    }
  }

  @Override
  public Offsets offsets(int partition) {
    Offsets offsets = call("describe", Acl.toAdminister(name), () -> topic.offsets(partition));
    knownEnds.merge(partition, offsets.end(), Math::max);
    return offsets;
  }

  @Override
  public byte @Nullable [] read(int partition, long offset) {
    ConsumerRecord<byte[], byte[]> record =
        this.<@Nullable ConsumerRecord<byte[], byte[]>>call(
            "read",
            Acl.toRead(name),
            () -> reader.read(new TopicPartition(name, partition), offset));
    return record == null ? null : valueOf(record);
  }

  static byte[] valueOf(ConsumerRecord<byte[], byte[]> record) {
    return requireNonNullElse(record.value(), new byte[0]);
  }

  /**
   * To a client, a deleted topic looks like a passing fault, or like a denial when the broker will
   * not create it again for the producer. So each of those is looked into.
   */
  <T extends @Nullable Object> T call(String verb, Acl acl, Supplier<T> calls) {
    return attempt(
        verb + " the journal " + name,
        acl,
        () -> {
          try {
            return calls.get();
          } catch (RetriableException | TopicAuthorizationException e) {
            if (idAtOpen != null) {
              describe();
            }
            throw e;
          }
        });
  }

  @Override
  public JournalConsumer subscribe() {
    KafkaJournalConsumer consumer =
        new KafkaJournalConsumer(
            this,
            name,
            LazyClient.create(() -> new KafkaConsumer<>(configs.get().groupMember())),
            consumers::remove);
    consumers.add(consumer);
    return consumer;
  }

  @Override
  public void close() {
    consumers.forEach(KafkaJournalConsumer::wakeUp);
    producer.close();
    reader.close();
    topic.close();
  }
}
