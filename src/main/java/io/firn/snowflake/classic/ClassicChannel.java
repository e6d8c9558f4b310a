package io.firn.snowflake.classic;

import com.google.common.collect.Lists;
import io.firn.common.Failure;
import io.firn.common.Threads;
import io.firn.row.Names;
import io.firn.schema.Column;
import io.firn.schema.TableShape;
import io.firn.snowflake.channel.StreamingChannel;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.function.IntFunction;
import net.snowflake.ingest.streaming.InsertValidationResponse;
import net.snowflake.ingest.streaming.InsertValidationResponse.InsertError;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestChannel;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import net.snowflake.ingest.utils.ErrorCode;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One opening of a classic channel. */
final class ClassicChannel extends StreamingChannel {
  private static final Logger log = LoggerFactory.getLogger(ClassicChannel.class);

  /** Closes the SDK's channels one at a time, since each close takes a thread and a request. */
  private static final Executor CLOSER = Threads.pool("firn-evict", 1);

  private final SnowflakeStreamingIngestClient client;
  private final SnowflakeStreamingIngestChannel sdk;
  private @Nullable SdkRows encoder;

  ClassicChannel(
      ClassicService service,
      SnowflakeStreamingIngestClient client,
      SnowflakeStreamingIngestChannel sdk) {
    super(service, sdk.getName(), new Status(sdk.getLatestCommittedOffsetToken(), 0, "", null));
    this.client = client;
    this.sdk = sdk;
  }

  SnowflakeStreamingIngestClient client() {
    return client;
  }

  SnowflakeStreamingIngestChannel sdk() {
    return sdk;
  }

  @Override
  public Map<Integer, String> append(
      TableShape shape, List<@Nullable Object[]> rows, IntFunction<String> token) {
    if (rows.isEmpty()) {
      return Map.of();
    }
    SdkRows maps = encoderFor(shape);
    String last = token.apply(rows.size() - 1);
    addInFlight(last);
    InsertValidationResponse response;
    try {
      response = sdk.insertRows(Lists.transform(rows, maps::toMap), last);
    } catch (RuntimeException e) {
      throw fail(SdkErrors.classify(name(), e));
    }
    if (!response.hasErrors()) {
      return Map.of();
    }
    removeLastInFlight();
    Map<Integer, String> refused = new TreeMap<>();
    for (InsertError error : response.getInsertErrors()) {
      refused.put(Math.toIntExact(error.getRowIndex()), reason(shape, error));
    }
    return refused;
  }

  @SuppressWarnings("ReferenceEquality") // An equal shape only costs a second check.
  private SdkRows encoderFor(TableShape shape) {
    if (encoder == null || encoder.shape() != shape) {
      SdkRows next = new SdkRows(shape);
      if (!next.isAcceptedBy(sdk.getTableSchema())) {
        throw shapeChanged();
      }
      encoder = next;
    }
    return encoder;
  }

  /** Why a row was refused. If the row is not at fault, this fails the channel and throws. */
  private String reason(TableShape shape, InsertError error) {
    List<String> missing = error.getMissingNotNullColNames();
    for (Column column : shape.columns()) {
      if (missing != null
          && !column.nullable()
          && missing.stream().map(Names::normalize).anyMatch(column.name()::equals)) {
        return "Column %s is NOT NULL, and the classic service applies no default."
            .formatted(column.name());
      }
    }
    if (error.getExtraColNames() != null
        || missing != null
        || error.getNullValueForNotNullColNames() != null) {
      throw shapeChanged();
    }
    // The SDK reports even an OutOfMemoryError against the row in hand.
    if (SdkErrors.is(error.getException(), ErrorCode.INTERNAL_ERROR)) {
      throw fail(SdkErrors.classify(name(), error.getException()));
    }
    return SdkErrors.message(error.getException()).replaceAll(", value:.*|, rowIndex:\\d+", "");
  }

  private Failure shapeChanged() {
    return fail(
        Failure.tryLater("The table's columns have changed since " + name() + " was opened."));
  }

  /** Notes any failure that the SDK knows of already. Sends no request. */
  void checkValid() {
    if (client.isClosed()) {
      fail(Failure.tryLater("The streaming client of " + name() + " has been closed."));
    } else if (!sdk.isValid() && !failed()) {
      try {
        // On an invalid channel this throws at once, and nothing else gives the cause.
        sdk.getLatestCommittedOffsetToken();
      } catch (RuntimeException e) {
        fail(SdkErrors.classify(name(), e));
      }
    }
  }

  /**
   * The SDK's channel is closed only if all its rows are committed, or that would poll for a
   * minute. Otherwise it stays in the SDK's cache until its name is opened again, as it nearly
   * always is.
   */
  @Override
  public void close() {
    boolean allCommitted = !awaitsCommit() && !failed();
    super.close();
    if (allCommitted) {
      CLOSER.execute(this::closeInSdk);
    }
  }

  private void closeInSdk() {
    try {
      if (sdk.isValid() && !client.isClosed()) {
        sdk.close().join();
      }
    } catch (RuntimeException e) {
      log.debug("Channel {} did not close cleanly: {}", name(), e.toString());
    }
  }
}
