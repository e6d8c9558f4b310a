package io.firn.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;

/** Follows a failed task's message to the letter, while the connector is stopped. */
record Operator(World world) {
  /** The step for a recreated topic that holds new records. */
  void loadNewRecords(String message) {
    addSetting(message, "If it holds new records, add (\\S+) to (\\S+),");
  }

  void acceptRestoredCopy(String message) {
    addSetting(message, "restored copy with the same offsets, add (\\S+) to (\\S+),");
  }

  void moveToMirror(String message) {
    addSetting(message, "not yet stored, and add (\\S+) to (\\S+)\\.");
  }

  void addSetting(String message, String step) {
    Matcher found = find(message, step);
    world.scenario = world.scenario.adding(found.group(2), found.group(1));
  }

  /** As kafka-consumer-groups does it: within the log, and with no metadata. */
  void goOnWithoutRemovedRecords(String message) {
    Matcher command =
        find(message, "--topic (\\S+) --reset-offsets (--shift-by 0|--to-earliest) --execute");
    for (TopicPartition partition : world.log.partitions()) {
      if (partition.topic().equals(command.group(1))) {
        long from = command.group(2).equals("--to-earliest") ? 0 : world.log.group.get(partition);
        setOffset(partition, Math.max(from, world.log.start(partition)));
      }
    }
  }

  void setOffset(TopicPartition partition, long offset) {
    world.log.group.put(partition, offset);
    world.log.groupMetadata.remove(partition);
  }

  static Matcher find(String message, String step) {
    Matcher found = Pattern.compile(step).matcher(message);
    assertThat(found.find()).as("%s in: %s", step, message).isTrue();
    return found;
  }
}
