package io.firn.benchmark.plugin;

import java.util.Collection;
import java.util.Map;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/** Leaves only what Connect and the converter cost, which no sink can go below. */
public final class DiscardingTask extends SinkTask {
  @Override
  public void start(Map<String, String> config) {}

  @Override
  public void put(Collection<SinkRecord> records) {}

  @Override
  public String version() {
    return "benchmark";
  }

  @Override
  public void stop() {}
}
