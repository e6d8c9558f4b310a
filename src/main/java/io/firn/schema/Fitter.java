package io.firn.schema;

import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;

/** Turns records into rows of one table shape. No I/O. */
public interface Fitter {
  /** Never throws for anything in the record. */
  Fit fit(SinkRecord record);

  /**
   * The one change after which none of these records gives {@link Fit.NeedsChange}. Records that
   * fit already, or never will, add nothing to it.
   */
  SchemaChange changeFor(List<SinkRecord> records);
}
