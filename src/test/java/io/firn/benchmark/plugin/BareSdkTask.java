package io.firn.benchmark.plugin;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import net.snowflake.ingest.streaming.OpenChannelRequest;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestChannel;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClient;
import net.snowflake.ingest.streaming.SnowflakeStreamingIngestClientFactory;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.apache.kafka.connect.sink.SinkRecord;
import org.apache.kafka.connect.sink.SinkTask;

/**
 * The least that stores Firn's rows through the classic SDK: the converter's maps go straight in.
 * It checks nothing, follows no token and needs the table to exist.
 */
public final class BareSdkTask extends SinkTask {
  private final Map<Integer, SnowflakeStreamingIngestChannel> channels = new HashMap<>();
  private Map<String, String> config;
  private SnowflakeStreamingIngestClient client;

  @Override
  public void start(Map<String, String> settings) {
    config = settings;
    Properties login = new Properties();
    login.put("url", config.get("snowflake.url.name"));
    login.put("user", config.get("snowflake.user.name"));
    login.put("role", config.get("snowflake.role.name"));
    login.put("private_key", config.get("snowflake.private.key"));
    client =
        SnowflakeStreamingIngestClientFactory.builder("BARE")
            .setProperties(login)
            .setParameterOverrides(
                new HashMap<>(Map.of("bdec_parquet_compression_algorithm", "ZSTD")))
            .build();
  }

  @Override
  public void open(Collection<TopicPartition> partitions) {
    for (TopicPartition partition : partitions) {
      OpenChannelRequest request =
          OpenChannelRequest.builder("BARE_" + partition.partition())
              .setDBName(config.get("snowflake.database.name"))
              .setSchemaName(config.get("snowflake.schema.name"))
              .setTableName(partition.topic())
              .setOnErrorOption(OpenChannelRequest.OnErrorOption.CONTINUE)
              .build();
      channels.put(partition.partition(), client.openChannel(request));
    }
  }

  @Override
  public void put(Collection<SinkRecord> records) {
    boolean columns = Boolean.parseBoolean(config.get("snowflake.enable.schematization"));
    Map<Integer, List<Map<String, Object>>> rows = new HashMap<>();
    for (SinkRecord record : records) {
      @SuppressWarnings("unchecked")
      Map<String, Object> row = columns ? (Map<String, Object>) record.value() : new HashMap<>();
      if (!columns) {
        row.put("RECORD_CONTENT", record.value());
      }
      row.put("RECORD_METADATA", metadata(record));
      rows.computeIfAbsent(record.kafkaPartition(), partition -> new ArrayList<>()).add(row);
    }
    rows.forEach((partition, batch) -> channels.get(partition).insertRows(batch, "0"));
  }

  private static Map<String, Object> metadata(SinkRecord record) {
    return Map.of(
        "topic", record.topic(),
        "offset", record.kafkaOffset(),
        "partition", record.kafkaPartition(),
        "CreateTime", record.timestamp(),
        "SnowflakeConnectorPushTime", System.currentTimeMillis(),
        "key", record.key());
  }

  @Override
  public String version() {
    return "benchmark";
  }

  @Override
  public void stop() {
    Utils.closeQuietly(client, "the SDK's client");
  }
}
