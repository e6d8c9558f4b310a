package io.firn.delivery.source;

import org.jspecify.annotations.Nullable;

/**
 * What the operator has said about a topic that was replaced.
 *
 * @param earliest whether this generation starts at the log's start, whatever the group says
 * @param restored the identity of a copy that has the offsets of the topic that it replaced
 */
public record TopicSettings(int generation, boolean earliest, @Nullable String restored) {
  public static final String GENERATION = "firn.generation";
  public static final String RESTORED = "firn.restored.topics";
}
