package io.firn.delivery;

import io.firn.row.TableName;
import io.firn.schema.TableShape;
import io.firn.schema.Tables;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** Reads tables for many channels at once, sharing an answer only where it cannot be stale. */
final class Shapes {
  private final Tables tables;
  private final Map<TableName, Reader> readers = new ConcurrentHashMap<>();

  Shapes(Tables tables) {
    this.tables = tables;
  }

  /** The table as it was at some moment during this call. */
  Optional<TableShape> read(TableName table) {
    return readers.computeIfAbsent(table, Reader::new).read();
  }

  private final class Reader {
    private final TableName table;
    private final AtomicLong begun = new AtomicLong();
    private long finished;
    private Optional<TableShape> shape = Optional.empty();

    Reader(TableName table) {
      this.table = table;
    }

    Optional<TableShape> read() {
      long begunBeforeCall = begun.get();
      synchronized (this) {
        if (finished <= begunBeforeCall) {
          long number = begun.incrementAndGet();
          shape = tables.describe(table);
          finished = number;
        }
        return shape;
      }
    }
  }
}
