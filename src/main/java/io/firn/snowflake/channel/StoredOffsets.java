package io.firn.snowflake.channel;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import com.google.common.util.concurrent.UncheckedExecutionException;
import io.firn.common.Failure;
import io.firn.common.Sql;
import io.firn.delivery.ChannelKey;
import io.firn.row.Names;
import io.firn.row.TableName;
import io.firn.snowflake.SnowflakeSettings;
import io.firn.snowflake.sql.SqlSession;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds rows whose channel Snowflake has deleted, as it does after 30 idle days. By then Kafka has
 * deleted a stopped connector's offsets too, so the rows are all that tells it from a new one.
 */
final class StoredOffsets {
  private static final Logger log = LoggerFactory.getLogger(StoredOffsets.class);

  private record Search(TableName table, String topic) {}

  private final SnowflakeSettings settings;
  private final SqlSession session;
  private final ChannelCatalog catalog;

  /** One query serves all of a topic's partitions. */
  private final LoadingCache<Search, Map<Integer, Long>> lastOffsets =
      CacheBuilder.newBuilder()
          .expireAfterWrite(Duration.ofMinutes(5))
          .build(CacheLoader.from(this::query));

  StoredOffsets(SnowflakeSettings settings, SqlSession session, ChannelCatalog catalog) {
    this.settings = settings;
    this.session = session;
    this.catalog = catalog;
  }

  long lastWithoutToken(ChannelKey key) {
    long last;
    try {
      Search search = new Search(key.table(), key.renamed().topic());
      last = lastOffsets.getUnchecked(search).getOrDefault(key.partition(), -1L);
    } catch (UncheckedExecutionException e) {
      throw e.getCause() instanceof Failure failure ? failure : e;
    }
    return last < 0 || anyChannelHasToken(key) ? -1 : last;
  }

  /** Then the rows are those of another connector, generation or topic. */
  private boolean anyChannelHasToken(ChannelKey key) {
    Pattern ofPartition = Pattern.compile(".*_" + key.partition() + "(_GEN\\d+)?");
    boolean shared = !key.renamed().unambiguous();
    return catalog
        .startingWith(key.table(), "")
        .filter(entry -> entry.token() != null && !entry.token().isEmpty())
        .map(ChannelCatalog.Entry::name)
        .filter(ofPartition.asMatchPredicate())
        .anyMatch(name -> shared || isOf(name, key.topic()) || isOf(name, key.renamed().topic()));
  }

  /** A connector's name may come before the topic's, but nothing comes after it. */
  private static boolean isOf(String channel, String topic) {
    return ("_" + ChannelName.stemOf(channel)).endsWith("_" + Names.fold(topic));
  }

  private Map<Integer, Long> query(Search search) {
    Map<Integer, Long> last = new HashMap<>();
    try {
      session
          .query(
              "read the offsets in " + search.table(),
              ("SELECT record_metadata:partition::int, MAX(record_metadata:offset::int) FROM %s"
                      + " WHERE record_metadata:topic::string = %s"
                      + " AND record_metadata:offset IS NOT NULL GROUP BY 1")
                  .formatted(settings.qualified(search.table()), Sql.literal(search.topic())),
              row -> Map.entry(row.getInt(1), row.getLong(2)))
          .forEach(entry -> last.put(entry.getKey(), entry.getValue()));
    } catch (Failure e) {
      if (e.kind() != Failure.Kind.FATAL && !SqlSession.isAboutWarehouse(e)) {
        throw Failure.tryLater(
            ("%s Topic %s has no position, so this query must tell whether its rows are there"
                    + " already. To load it without asking, stop the connector and set its group's"
                    + " offsets.")
                .formatted(e.getMessage(), search.topic()),
            e);
      }
      // Loading needs no warehouse, no SELECT and no RECORD_METADATA, and must not begin to.
      log.warn(
          "Topic {} has no position, and is loaded from its start without knowing whether {} has"
              + " its rows already. {}",
          search.topic(),
          search.table(),
          e.getMessage());
    }
    return last;
  }
}
