package io.firn.alert.notify;

import io.firn.alert.journal.RaisedAlert;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads an entry of alerts back from one partition of the journal. */
public interface AlertLookup {
  /**
   * May block or throw a Failure. Several jobs may call it at once.
   *
   * @return what was given to {@link Outbox#add} for that offset, or null if retention has removed
   *     the entry
   */
  @Nullable List<RaisedAlert> read(long journalOffset);
}
