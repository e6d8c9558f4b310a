package io.firn.kafka;

import java.util.List;
import java.util.stream.Collectors;

/** Operations that a login must be allowed on one topic or group. */
record Acl(String resourceType, String name, List<String> operations) {
  static Acl onTopic(String topic, String... operations) {
    return new Acl("topic", topic, List.of(operations));
  }

  static Acl onGroup(String group) {
    return new Acl("group", group, List.of("Read"));
  }

  /** The shell command that grants it. A connector's name, and so a group's, may hold anything. */
  String command() {
    return "kafka-acls --bootstrap-server BROKER --add --allow-principal User:LOGIN %s --%s %s"
        .formatted(
            operations.stream().map(each -> "--operation " + each).collect(Collectors.joining(" ")),
            resourceType,
            name.matches("[\\w.-]+") ? name : "'" + name.replace("'", "'\\''") + "'");
  }
}
