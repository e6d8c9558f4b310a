package io.firn.it;

import java.util.Map;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.transforms.Transformation;

/** A user's own transform, with no service manifest. It adds a header. */
public final class Stamp implements Transformation<SinkRecord> {
  @Override
  public SinkRecord apply(SinkRecord record) {
    record.headers().addString("stamp", "seen");
    return record;
  }

  @Override
  public ConfigDef config() {
    return new ConfigDef();
  }

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
