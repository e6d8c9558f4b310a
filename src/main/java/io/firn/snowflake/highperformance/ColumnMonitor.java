package io.firn.snowflake.highperformance;

import static java.util.stream.Collectors.toSet;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.firn.common.Failure;
import io.firn.row.ColumnType;
import io.firn.row.TableName;
import io.firn.schema.TableShape;
import io.firn.schema.Tables;
import io.firn.snowflake.channel.StreamingChannel;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Notices a column that was dropped, renamed or retyped under open channels. This service keeps
 * such channels valid, and discards a field that has no column without counting an error.
 */
final class ColumnMonitor {
  private static final Logger log = LoggerFactory.getLogger(ColumnMonitor.class);

  private final Tables tables;
  private final Executor executor;
  private final Supplier<List<StreamingChannel>> openChannels;
  private final Cache<TableName, Boolean> recentlyChecked =
      Caffeine.newBuilder()
          .expireAfterWrite(Duration.ofSeconds(30))
          .executor(Runnable::run)
          .build();

  /** What encoded rows rely on in a column. They still fit if it becomes longer or nullable. */
  private record Signature(String name, ColumnType.Kind kind, int scale) {}

  ColumnMonitor(Tables tables, Executor executor, Supplier<List<StreamingChannel>> openChannels) {
    this.tables = tables;
    this.executor = executor;
    this.openChannels = openChannels;
  }

  /** Call this on each append, so that an idle table costs no queries. Does not block. */
  void checkIfDue(TableName table) {
    if (recentlyChecked.asMap().putIfAbsent(table, true) == null) {
      executor.execute(() -> check(table));
    }
  }

  private void check(TableName table) {
    // Collected before the table is described, or a column added in between would seem lost.
    Map<StreamingChannel, TableShape> inUse = new HashMap<>();
    for (StreamingChannel channel : openChannels.get()) {
      ((RestChannel) channel)
          .shape()
          .filter(s -> s.table().equals(table))
          .ifPresent(s -> inUse.put(channel, s));
    }
    Set<Signature> present;
    try {
      present = tables.describe(table).map(ColumnMonitor::signatures).orElse(Set.of());
    } catch (Failure e) {
      log.warn("Could not check the columns of {}: {}", table, e.getMessage());
      return;
    }
    inUse.forEach(
        (channel, shape) -> {
          if (!present.containsAll(signatures(shape))) {
            channel.fail(Failure.tryLater("Table " + table + " has lost a column."));
          }
        });
  }

  private static Set<Signature> signatures(TableShape shape) {
    return shape.columns().stream()
        .map(column -> new Signature(column.name(), column.type().kind(), column.type().scale()))
        .collect(toSet());
  }
}
