package io.firn.snowflake.highperformance;

import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toSet;

import io.firn.common.Failure;
import io.firn.row.ColumnType;
import io.firn.row.TableName;
import io.firn.schema.TableShape;
import io.firn.schema.Tables;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices a column that was dropped, renamed or retyped under open channels. This service keeps
 * such channels valid, and discards a field that has no column without counting an error.
 */
final class ColumnMonitor {
  private static final Logger log = LoggerFactory.getLogger(ColumnMonitor.class);
  private static final long INTERVAL_NANOS = SECONDS.toNanos(30);

  private final Tables tables;
  private final Executor executor;
  private final Collection<RestChannel> open;
  private final Map<TableName, Long> checkedAt = new ConcurrentHashMap<>();

  /** What rows depend on. A longer or nullable column still takes them. */
  private record Slot(String name, ColumnType.Kind kind, int scale) {}

  ColumnMonitor(Tables tables, Executor executor, Collection<RestChannel> open) {
    this.tables = tables;
    this.executor = executor;
    this.open = open;
  }

  /** Call as rows go to the table, so that an idle one costs no queries. Does not block. */
  void written(TableName table) {
    long now = System.nanoTime();
    Long last = checkedAt.get(table);
    if (last == null || now - last > INTERVAL_NANOS) {
      checkedAt.put(table, now);
      executor.execute(() -> check(table));
    }
  }

  private void check(TableName table) {
    // Taken first, so that no shape is newer than the table that it is compared with.
    Map<RestChannel, TableShape> inUse = new HashMap<>();
    for (RestChannel channel : open) {
      channel.shape().filter(s -> s.table().equals(table)).ifPresent(s -> inUse.put(channel, s));
    }
    Set<Slot> present;
    try {
      present = tables.describe(table).map(ColumnMonitor::slots).orElse(Set.of());
    } catch (Failure e) {
      log.warn("Could not check the columns of {}: {}", table, e.getMessage());
      return;
    }
    inUse.forEach(
        (channel, shape) -> {
          if (!present.containsAll(slots(shape))) {
            channel.fail(Failure.tryLater("Table " + table + " has lost a column."));
          }
        });
  }

  private static Set<Slot> slots(TableShape shape) {
    return shape.columns().stream()
        .map(column -> new Slot(column.name(), column.type().kind(), column.type().scale()))
        .collect(toSet());
  }
}
