package io.firn.benchmark;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import io.firn.testing.Cluster;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Node;

/** One or more topics of a workload's records, whose ids count from 0. */
final class Feed {
  final Cluster cluster;
  final Workload workload;
  final List<String> topics = new ArrayList<>();
  private final int partitions;
  private long sent;
  private long bytes;

  Feed(Cluster cluster, Workload workload, int partitions) throws InterruptedException {
    this(cluster, workload, 1, partitions);
  }

  /**
   * @param partitions those of each topic
   */
  Feed(Cluster cluster, Workload workload, int topics, int partitions) throws InterruptedException {
    this.cluster = cluster;
    this.workload = workload;
    this.partitions = partitions;
    for (int i = 0; i < topics; i++) {
      this.topics.add(cluster.createTopic(Cluster.unique("events"), partitions));
    }
  }

  /** The name of a feed that has one topic. */
  String topic() {
    return Iterables.getOnlyElement(topics);
  }

  /** Adds to the backlog, evenly across the partitions. */
  void fill(int records) throws IOException {
    for (long i = 0; i < records; i++) {
      send((int) (i * topics.size() * partitions / records));
    }
    cluster.flush();
  }

  /** Sends the next record in the background. The partitions are counted across the topics. */
  void send(int partition) throws IOException {
    byte[] value = workload.record(sent);
    byte[] key = ("k" + sent).getBytes(UTF_8);
    String topic = topics.get(partition / partitions);
    cluster.send(new ProducerRecord<>(topic, partition % partitions, key, value));
    sent++;
    bytes += value.length;
  }

  long sent() {
    return sent;
  }

  /** What a topic's log takes on the broker's disk. A missing topic takes nothing. */
  long bytesOnBroker(String name) throws Exception {
    Admin admin = cluster.admin();
    List<Integer> brokers = admin.describeCluster().nodes().get().stream().map(Node::id).toList();
    return admin.describeLogDirs(brokers).allDescriptions().get().values().stream()
        .flatMap(folders -> folders.values().stream())
        .flatMap(folder -> folder.replicaInfos().entrySet().stream())
        .filter(replica -> replica.getKey().topic().equals(name))
        .mapToLong(replica -> replica.getValue().size())
        .sum();
  }

  long meanBytes() {
    return bytes / sent;
  }
}
