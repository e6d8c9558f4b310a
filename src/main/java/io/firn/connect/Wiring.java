package io.firn.connect;

import io.firn.alert.Alerting;
import io.firn.cdc.CurrentViews;
import io.firn.cdc.DebeziumEnvelope;
import io.firn.delivery.DeliveryDependencies;
import io.firn.schema.Envelope;
import io.firn.schema.Layout;
import io.firn.snowflake.Snowflake;

/** The parts that a connector's settings call for, put together. Making them does no I/O. */
final class Wiring implements AutoCloseable {
  final DeliveryDependencies sink;
  private final Snowflake snowflake;

  Wiring(FirnSinkConfig config) {
    if (config.alerts().hasRules()) {
      throw new UnsupportedOperationException("Rules need the journal, which is not wired in yet.");
    }
    snowflake = new Snowflake(config.snowflake(), config.name());

    boolean changes = config.rows().capturesChanges();
    sink =
        new DeliveryDependencies(
            config.delivery(),
            config.snowflake().flushLag(),
            config.routing(),
            new Layout(
                config.rows(),
                changes ? DebeziumEnvelope.of(config.delivery()::generation) : Envelope.NONE),
            changes ? new CurrentViews(snowflake) : snowflake.tables(),
            snowflake.channels(),
            Alerting.NONE);
  }

  @Override
  public void close() {
    try (snowflake) {
      sink.alerting().close();
    }
  }
}
