package io.firn.alert;

import java.time.Instant;

/** Hears what happens to rules, other than alerts. A replay uses {@link #NONE}. */
interface Watcher {
  Watcher NONE = new Watcher() {};

  /** A record met the rule's {@code when}. */
  default void matched(Rule rule) {}

  /** The event time of a record that goes into the rule's memory. */
  default void timed(Rule rule, Instant time) {}

  default void failed(Rule rule, String error) {}

  default void late(Rule rule) {}

  /** A limit made the rule forget a record that it still needed. */
  default void forgot(Rule rule) {}
}
