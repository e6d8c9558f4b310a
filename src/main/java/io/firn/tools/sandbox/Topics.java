package io.firn.tools.sandbox;

import io.firn.common.Failure;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.TopicExistsException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.jspecify.annotations.Nullable;

/** Creates topics on a local broker and writes to them, in order. */
public final class Topics implements AutoCloseable {
  private final String bootstrap;
  private final KafkaProducer<byte[], byte[]> producer;
  private volatile @Nullable Exception refusal;

  public Topics(String bootstrap) {
    this.bootstrap = bootstrap;
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            bootstrap,
            "max.request.size",
            Broker.MAX_REQUEST_BYTES,
            "batch.size",
            128 << 10,
            // A partition that was just created may refuse the first batch and accept the second.
            // With two in flight, both would then stall.
            "max.in.flight.requests.per.connection",
            1);
    producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
  }

  /** Creates the topic unless it exists, and returns how many partitions it has. */
  public int ensure(String topic, int partitions) throws InterruptedException {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", bootstrap))) {
      admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1))).all().get();
      return partitions;
    } catch (ExecutionException e) {
      if (e.getCause() instanceof TopicExistsException) {
        return producer.partitionsFor(topic).size();
      }
      throw Failure.fatal("Cannot create the topic " + topic + ": " + e.getCause());
    }
  }

  /** Sends in the background. A refusal is thrown by a later call. */
  public void send(ProducerRecord<byte[], byte[]> record) {
    throwIfRefused();
    var unused =
        producer.send(
            record,
            (metadata, error) -> {
              if (error != null) {
                refusal = error;
              }
            });
  }

  /** Returns when the broker has every record sent so far. */
  public void flush() {
    producer.flush();
    throwIfRefused();
  }

  private void throwIfRefused() {
    Exception error = refusal;
    if (error != null) {
      throw Failure.fatal("The broker did not take every record: " + error.getMessage());
    }
  }

  @Override
  public void close() {
    producer.close();
  }
}
