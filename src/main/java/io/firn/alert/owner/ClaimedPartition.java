package io.firn.alert.owner;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.firn.alert.journal.Decoder;
import io.firn.alert.journal.Encoder;
import io.firn.alert.journal.Entry;
import io.firn.alert.journal.EntryFormat;
import io.firn.alert.journal.Journal;
import io.firn.alert.journal.RaisedAlert;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The owner's access to one partition of the journal: it writes under its claim, and reads single
 * entries by offset. Any thread may read; one thread writes.
 */
final class ClaimedPartition {
  /** Most entries that are fetched were read a moment ago. */
  private static final long CACHE_BYTES = 8 << 20;

  private static final int ALERT_ENTRY_BYTES = 256 << 10;

  private final Journal journal;
  private final EntryFormat format;
  private final int partition;
  private final long epoch;

  /** Guava's cache drops the least recently used. Caffeine's would often refuse the newest. */
  private final Cache<Long, Entry> cache =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumWeight(CACHE_BYTES)
          .weigher((Long offset, Entry entry) -> 200 + entry.compressedSize())
          .build();

  private long sequence;
  private Encoder alerts = new Encoder();

  /** Writes the claim. */
  ClaimedPartition(Journal journal, EntryFormat format, int partition) {
    this.journal = journal;
    this.format = format;
    this.partition = partition;
    epoch = append(new Entry(Entry.Kind.CLAIM, new byte[0]));
  }

  /** The offset of the claim. */
  long epoch() {
    return epoch;
  }

  void write(Entry.Kind kind, byte[] body) {
    append(new Entry(kind, epoch, ++sequence, body));
  }

  private long append(Entry entry) {
    return journal.append(List.of(format.write(partition, entry))).get(0);
  }

  /** Alerts are packed together until {@link #flushAlerts}, or until they fill an entry. */
  void add(RaisedAlert alert) {
    Encoder one = new Encoder();
    alert.write(one);
    if (alerts.size() + one.size() > ALERT_ENTRY_BYTES) {
      flushAlerts();
    }
    alerts.append(one);
  }

  void flushAlerts() {
    if (alerts.size() > 0) {
      write(Entry.Kind.ALERTS, alerts.toBytes());
      alerts = new Encoder();
    }
  }

  /** The entry's body, or null if retention has removed it. */
  @Nullable Decoder read(long offset) {
    Entry entry = cache.getIfPresent(offset);
    if (entry == null) {
      byte[] value = journal.read(partition, offset);
      entry = value == null ? null : format.read(value);
      if (entry == null) {
        return null;
      }
      cache(offset, entry);
    }
    return entry.decoder();
  }

  void cache(long offset, Entry entry) {
    cache.put(offset, entry);
  }
}
