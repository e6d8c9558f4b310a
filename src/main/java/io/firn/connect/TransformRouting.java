package io.firn.connect;

import io.firn.delivery.Routing;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads from a connector's settings what its transforms will do to topic names. */
final class TransformRouting implements Routing {
  private static final String KAFKA = "org.apache.kafka.connect.transforms.";

  /** Kafka's own transforms that leave the topic alone. Any that is not known may change it. */
  private static final Set<String> KEEP_THE_TOPIC =
      Set.of(
          "Cast",
          "DropHeaders",
          "ExtractField",
          "Filter",
          "Flatten",
          "HeaderFrom",
          "HoistField",
          "InsertField",
          "InsertHeader",
          "MaskField",
          "ReplaceField",
          "SetSchemaMetadata",
          "TimestampConverter",
          "ValueToKey");

  private record Renaming(Pattern regex, String replacement) {}

  private final List<String> topics;
  private final List<Renaming> renamings = new ArrayList<>();
  private boolean foreseeable = true;

  TransformRouting(Map<String, String> settings) {
    topics = list(settings, "topics");
    for (String alias : list(settings, "transforms")) {
      String prefix = "transforms." + alias + ".";
      String type = setting(settings, prefix + "type").replace(KAFKA, "").replaceFirst("\\$.*", "");
      if (type.equals("RegexRouter") && setting(settings, prefix + "predicate").isEmpty()) {
        renamings.add(
            new Renaming(
                Pattern.compile(setting(settings, prefix + "regex")),
                setting(settings, prefix + "replacement")));
      } else if (!KEEP_THE_TOPIC.contains(type)
          && !type.equals("io.firn.alert.RaiseAlerts")
          && !type.equals("RaiseAlerts")) {
        foreseeable = false;
      }
    }
  }

  @Override
  public @Nullable String foresee(String topic) {
    if (!foreseeable) {
      return null;
    }
    String renamed = topic;
    for (Renaming renaming : renamings) {
      Matcher matcher = renaming.regex().matcher(renamed);
      if (matcher.matches()) {
        renamed = matcher.replaceFirst(renaming.replacement());
      }
    }
    return renamed;
  }

  @Override
  public boolean hasOneSource(String renamed) {
    return foreseeable
        && (renamings.isEmpty()
            || topics.stream().filter(topic -> renamed.equals(foresee(topic))).count() == 1);
  }

  private static String setting(Map<String, String> settings, String key) {
    String value = settings.get(key);
    return value == null ? "" : value.trim();
  }

  private static List<String> list(Map<String, String> settings, String key) {
    return Arrays.stream(setting(settings, key).split(",", -1))
        .map(String::trim)
        .filter(item -> !item.isEmpty())
        .distinct()
        .toList();
  }
}
