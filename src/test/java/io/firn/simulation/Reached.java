package io.firn.simulation;

/**
 * The rare paths that the schedules must reach, or the simulation would have gone blind to them.
 */
enum Reached {
  SNAPSHOT_RESTORED,
  SNAPSHOT_IN_PARTS,
  HALF_SNAPSHOT,
  VOIDED_ALERTS,
  VOIDED_SNAPSHOT,
  ZOMBIE_CLAIM,
  ZOMBIE_MATCHES,
  REPEATED_MATCH,
  LATE_APPEND,
  OWNER_ENTRY_TWICE,
  WINDOW_OUTLIVED_RETENTION,
  ALERT_WITHOUT_SNOWFLAKE,
  SUMMARY,
  HISTORY_JUDGED,
  /** A backlog stayed exact, though one partition was further ahead than memory could hold. */
  DEFERRED_ENTRIES,
  MEMORY_ALERT
}
