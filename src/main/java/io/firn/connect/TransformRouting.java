package io.firn.connect;

import io.firn.common.SettingsReader;
import io.firn.common.TransformSettings;
import io.firn.delivery.DeliveryDependencies.Routing;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads from a connector's settings what its transforms will do to topic names. */
final class TransformRouting implements Routing {
  private static final String KAFKA = "org.apache.kafka.connect.transforms.";

  /** Kafka's own transforms that never change the topic. Any other is assumed to change it. */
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
  private boolean namesAreKnown = true;

  TransformRouting(SettingsReader settings) {
    topics = settings.list("topics");
    for (TransformSettings transform : TransformSettings.chain(settings)) {
      SettingsReader own = transform.settings();
      String type = transform.type().replace(KAFKA, "").replaceFirst("\\$.*", "");
      if (type.equals("RegexRouter") && !own.has("predicate")) {
        Pattern regex = own.parse("regex", Pattern::compile);
        if (regex != null) {
          renamings.add(new Renaming(regex, own.textOrEmpty("replacement")));
        }
      } else if (!KEEP_THE_TOPIC.contains(type) && !transform.isRaiseAlerts()) {
        namesAreKnown = false;
      }
    }
  }

  @Override
  public @Nullable String renamedTopic(String topic) {
    if (!namesAreKnown) {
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
    return namesAreKnown
        && (renamings.isEmpty()
            || topics.stream().filter(topic -> renamed.equals(renamedTopic(topic))).count() == 1);
  }
}
