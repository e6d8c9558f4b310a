package io.firn.delivery;

import org.jspecify.annotations.Nullable;

/** What is known of a connector's transforms before any record has been through them. */
public interface Routing {
  /** The one name that the transforms give this topic's records, or null if only they can tell. */
  @Nullable String renamedTopic(String topic);

  /** Whether this name is known to stand for all the records of exactly one topic. */
  boolean hasOneSource(String renamed);
}
