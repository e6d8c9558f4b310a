package io.firn.alert;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The metadata of the connector's committed offsets, which is a stored format. It tells the next
 * task which release ran last, and which journal holds the matches below the offset.
 */
final class CommitMetadata {
  /** What release 0.1.0 committed. It stays until the upgrade of the partition is complete. */
  static final String RELEASE_0_1 = "firn";

  /** For a partition that had no metadata, and whose token has not been read yet. */
  static final String UNKNOWN = "firn starting";

  private static final Pattern JOURNAL = Pattern.compile("firn journal=(\\S*) opened=(\\d{1,18})");

  private CommitMetadata() {}

  /** Leaves out what delivery has added after a semicolon. */
  static String ofAlerting(String metadata) {
    return metadata.split(";", 2)[0];
  }

  static String of(JournalAccess.Opened journal) {
    return "firn journal=" + journal.topic().id() + " opened=" + journal.time();
  }

  static boolean namesJournal(String metadata) {
    return JOURNAL.matcher(metadata).matches();
  }

  /**
   * Whether it was committed against a journal that is gone. Where topics have no ids, that shows
   * only to the task that had to create a journal which another task had opened earlier.
   */
  static boolean namesAnotherJournal(String metadata, JournalAccess.Opened journal) {
    Matcher named = JOURNAL.matcher(metadata);
    if (!named.matches()) {
      return false;
    }
    return (journal.topic().id().isEmpty() || named.group(1).isEmpty())
        ? journal.topic().created() && Long.parseLong(named.group(2)) < journal.time()
        : !named.group(1).equals(journal.topic().id());
  }
}
