package io.firn.kafka;

import java.util.List;
import java.util.stream.Collectors;

/**
 * Operations that one client's login must be allowed on one topic or group. Read and Write each
 * allow Describe too.
 *
 * @param client stands in for the login's name, which Firn does not know
 */
record Acl(String client, String resourceType, String name, List<String> operations) {
  static Acl toRead(String topic) {
    return new Acl("CONSUMER", "topic", topic, List.of("Read"));
  }

  static Acl toJoin(String group) {
    return new Acl("CONSUMER", "group", group, List.of("Read"));
  }

  static Acl toWrite(String topic) {
    return new Acl("PRODUCER", "topic", topic, List.of("Write"));
  }

  static Acl toAdminister(String topic) {
    return new Acl("ADMIN", "topic", topic, List.of("Describe", "DescribeConfigs", "Create"));
  }

  /** The shell command that grants it. A connector's name, and so a group's, may hold anything. */
  String command() {
    return "kafka-acls --bootstrap-server BROKER --add --allow-principal User:%s %s --%s %s"
        .formatted(
            client,
            operations.stream().map(each -> "--operation " + each).collect(Collectors.joining(" ")),
            resourceType,
            name.matches("[\\w.-]+") ? name : "'" + name.replace("'", "'\\''") + "'");
  }
}
