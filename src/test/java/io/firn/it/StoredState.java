package io.firn.it;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.firn.delivery.ChannelKey;
import io.firn.row.Names;
import io.firn.row.TableName;
import io.firn.snowflake.Client;
import io.firn.testing.Await;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * All that a connector has left in Snowflake and in its consumer group.
 *
 * @param tokens by the channel's name
 * @param group by partition
 */
record StoredState(
    Map<String, String> tokens, Map<Integer, Commit> group, Table data, Table alerts) {
  private static final ObjectMapper JSON = new ObjectMapper();

  record Commit(long offset, String metadata) {}

  /** Each column is as in CREATE TABLE, and each row is a list of SQL literals. */
  record Table(List<String> columns, List<String> rows) {}

  static StoredState of(Job job) throws Exception {
    Map<Integer, Commit> group = new TreeMap<>();
    job.cluster
        .committed(job.name)
        .forEach((key, at) -> group.put(key.partition(), new Commit(at.offset(), at.metadata())));
    return new StoredState(tokens(job), group, read(job, job.topic), read(job, "alerts"));
  }

  static Map<String, String> tokens(Job job) {
    Map<String, String> tokens = new TreeMap<>();
    for (Map<String, Object> row : job.account.query("SHOW CHANNELS IN TABLE " + job.topic)) {
      tokens.put((String) row.get("name"), (String) row.get("offset_token"));
    }
    return tokens;
  }

  private static Table read(Job job, String table) {
    Map<String, String> types = new LinkedHashMap<>();
    List<String> columns = new ArrayList<>();
    for (Map<String, Object> column : job.account.query("DESCRIBE TABLE " + table)) {
      types.put((String) column.get("name"), (String) column.get("type"));
      String notNull = column.get("null?").equals("Y") ? "" : " NOT NULL";
      columns.add(column.get("name") + " " + column.get("type") + notNull);
    }
    List<String> rows = new ArrayList<>();
    for (Map<String, Object> row : job.account.query("SELECT * FROM " + table)) {
      rows.add(
          types.keySet().stream()
              .map(name -> literal(row.get(name), types.get(name)))
              .collect(joining(", ")));
    }
    return new Table(columns, rows.stream().sorted().toList());
  }

  private static String literal(Object value, String type) {
    if (value instanceof JsonNode) {
      return "PARSE_JSON('" + value + "')";
    }
    if (value instanceof String) {
      return "'" + value + "'" + (type.startsWith("TIMESTAMP") ? "::" + type : "");
    }
    return value == null ? "NULL" : value.toString();
  }

  static StoredState parse(JsonNode json) throws Exception {
    return JSON.treeToValue(json, StoredState.class);
  }

  /** Stores this for a job that has never run. */
  void restore(Job job) throws Exception {
    write(job, job.topic, data);
    write(job, "alerts", alerts);
    Map<TopicPartition, OffsetAndMetadata> offsets = new LinkedHashMap<>();
    try (Client client = new Client(job.account, job.name, job.config.get("firn.service"))) {
      for (var commit : group.entrySet()) {
        int partition = commit.getKey();
        offsets.put(
            new TopicPartition(job.topic, partition),
            new OffsetAndMetadata(commit.getValue().offset(), commit.getValue().metadata()));
        ChannelKey key =
            new ChannelKey(
                new TableName(null, Names.fold(job.topic)),
                job.topic,
                partition,
                0,
                new ChannelKey.Renamed(job.topic, true),
                false);
        String channel = Names.fold(job.topic) + "_" + partition;
        client.snowflake.channels().open(key, token(channel)).close();
        client.snowflake.channels().open(key.asBookmark(), token(channel + "_BOOKMARK")).close();
      }
    }
    restoreOwnershipTokens(job);
    job.cluster.admin().alterConsumerGroupOffsets("connect-" + job.name, offsets).all().get();
    // Today's code named the channels, so this also shows that their names have not changed.
    assertThat(of(job)).isEqualTo(this);
  }

  /** Today's code has written a registration of its own, which the recorded one replaces. */
  private void restoreOwnershipTokens(Job job) {
    String show = "SHOW CHANNELS LIKE 'FIRN_TOPIC%' IN TABLE " + job.topic;
    Await.until("a stop on record", () -> job.account.query(show).toString().contains("stopped "));
    try (Client client = new Client(job.account, job.name, job.config.get("firn.service"))) {
      for (Map<String, Object> channel : job.account.query(show)) {
        String name = (String) channel.get("name");
        TableName table = new TableName(null, Names.fold(job.topic));
        client.snowflake.streaming().open(table, name, token(name)).close();
      }
    }
  }

  /** The token of the channel whose name ends so. */
  String token(String ending) {
    return tokens.entrySet().stream()
        .filter(channel -> channel.getKey().endsWith(ending))
        .findFirst()
        .orElseThrow()
        .getValue();
  }

  private static void write(Job job, String name, Table table) {
    job.account.execute("CREATE TABLE " + name + " (" + String.join(", ", table.columns) + ")");
    job.account.execute(
        "INSERT INTO " + name + " SELECT " + String.join(" UNION ALL SELECT ", table.rows));
  }
}
