package io.firn.delivery;

import io.firn.alert.Alerting;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import javax.management.ObjectName;
import org.apache.kafka.common.TopicPartition;

/** Publishes the figures of a task and of its partitions. */
final class Metrics {
  final Counters task = new Counters(null);

  private final boolean enabled;
  private final LongSupplier clock;
  private final String owner;
  private final MetricsBean taskBean;
  private final Map<TopicPartition, MetricsBean> partitionBeans = new HashMap<>();

  Metrics(DeliveryDependencies sink, String connector, String taskId, LongSupplier clock) {
    this.clock = clock;
    enabled = sink.settings().jmx();
    owner = "connector=" + quoted(connector) + ",task=" + taskId;
    Alerting alerting = sink.alerting();
    taskBean = publish("io.firn:type=task," + owner, task, alerting::metrics);
  }

  void add(PartitionState partition) {
    String name =
        "io.firn:type=partition,%s,topic=%s,partition=%s"
            .formatted(owner, partition.id.topic(), partition.id.partition());
    partitionBeans.put(partition.id, publish(name, partition.counters, partition::alertMetrics));
  }

  void remove(PartitionState partition) {
    MetricsBean bean = partitionBeans.remove(partition.id);
    if (bean != null) {
      bean.withdraw();
    }
  }

  void close() {
    taskBean.withdraw();
  }

  private MetricsBean publish(
      String name, Counters counters, Supplier<Map<String, LongSupplier>> alerts) {
    MetricsBean bean =
        new MetricsBean(
            name,
            () -> {
              Map<String, LongSupplier> all = counters.metrics(clock);
              all.putAll(alerts.get());
              return all;
            });
    if (enabled) {
      bean.publish();
    }
    return bean;
  }

  private static String quoted(String value) {
    return value.matches("[\\w.-]+") ? value : ObjectName.quote(value);
  }
}
