package io.firn.alert;

import static org.apache.kafka.common.config.ConfigDef.Importance.LOW;
import static org.apache.kafka.common.config.ConfigDef.Importance.MEDIUM;
import static org.apache.kafka.common.config.ConfigDef.Range.atLeast;

import io.firn.alert.notify.Destination;
import io.firn.alert.rule.Rule;
import io.firn.alert.rule.RuleParser;
import io.firn.common.SettingsReader;
import io.firn.row.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.jspecify.annotations.Nullable;

/** The alerts table, the destinations, and the rules of the connector's RaiseAlerts transforms. */
public final class AlertSettings {
  public static final String TABLE = "firn.alerts.table";
  public static final String WAREHOUSE = "firn.alerts.warehouse";

  /** The keys below this one hold a name of the user's, and are checked by {@link #problems}. */
  public static final String DESTINATIONS = "firn.alerts.destinations";

  static final String MAX_RECORDS = "firn.alerts.window.max.records";
  static final String MAX_GROUPS = "firn.alerts.window.max.groups";
  static final String MAX_SPAN = "firn.alerts.window.max.offsets";

  private final AbstractConfig config;
  private final List<Rule> rules = new ArrayList<>();
  private final List<Destination> destinations = new ArrayList<>();
  private final Map<String, String> problems = new TreeMap<>();

  public static void define(ConfigDef definition) {
    definition
        .define(
            TABLE,
            ConfigDef.Type.STRING,
            "ALERTS",
            new ConfigDef.NonEmptyString(),
            MEDIUM,
            "The table that alerts are written to, as `TABLE` or `SCHEMA.TABLE`. It is created if it is missing, and several connectors may share it.")
        .define(
            WAREHOUSE,
            ConfigDef.Type.STRING,
            null,
            MEDIUM,
            "The warehouse that writes alerts and runs context queries. By default, the user's own. It is used only when there is an alert.")
        .define(
            DESTINATIONS,
            ConfigDef.Type.LIST,
            "",
            MEDIUM,
            "The names of the places that are notified of alerts. Each has its own settings under `firn.alerts.destinations.NAME.`.")
        .define(
            MAX_RECORDS,
            ConfigDef.Type.INT,
            250_000,
            atLeast(1),
            LOW,
            "The most matching records that a rule remembers on one partition. Beyond it the oldest are forgotten, and counted.")
        .define(
            MAX_GROUPS,
            ConfigDef.Type.INT,
            100_000,
            atLeast(1),
            LOW,
            "The most groups that a rule remembers on one partition. Beyond it the oldest records are forgotten, and counted.")
        .define(
            MAX_SPAN,
            ConfigDef.Type.LONG,
            100_000_000L,
            atLeast(1),
            LOW,
            "How many offsets back a rule remembers, which bounds what is read again after a restart.");
  }

  /** Compiles the rules. What is wrong with them is kept for {@link #problems} and the start. */
  public AlertSettings(AbstractConfig config) {
    this.config = config;
    SettingsReader settings = new SettingsReader(config.originalsStrings(), problems);
    settings.parse(TABLE, TableName::parse);
    for (String name : settings.names(DESTINATIONS)) {
      Destination destination = Destination.parse(name, settings.within(DESTINATIONS).within(name));
      if (destination != null) {
        destinations.add(destination);
      }
    }
    settings.refuseUnread(DESTINATIONS);
    readTransforms(settings);
    checkDestinationsAreUsed(settings);
  }

  /** What is wrong, by key. */
  public static Map<String, String> problems(AbstractConfig config) {
    return new AlertSettings(config).problems;
  }

  private void readTransforms(SettingsReader settings) {
    List<String> chain = settings.list("transforms");
    boolean marked = false;
    boolean rekeyed = false;
    for (String alias : chain) {
      SettingsReader transform = settings.within("transforms").within(alias);
      String type = String.valueOf(transform.text("type"));
      if (isRaiseAlerts(type)) {
        marked = true;
        for (Rule rule : RuleParser.parse(transform)) {
          add(rule, transform, settings.list(DESTINATIONS), rekeyed);
        }
      } else if (marked) {
        settings.problem(
            "transforms",
            "Move '%s' before RaiseAlerts, which must come last: a later transform could drop an alerting record, or change what its rules saw."
                .formatted(alias));
      }
      rekeyed |= type.matches(".*(ValueToKey|(Extract|Replace|Mask)Field\\$Key)");
    }
    config
        .originalsStrings()
        .forEach(
            (key, type) -> {
              String alias = key.replaceFirst("^transforms\\.(.+)\\.type$", "$1");
              if (!alias.equals(key) && isRaiseAlerts(type) && !chain.contains(alias)) {
                settings.problem(
                    "transforms", "List '" + alias + "' here, or its rules would never run.");
              }
            });
  }

  /** Connect takes a plugin's simple name too. */
  private static boolean isRaiseAlerts(String type) {
    return List.of(RaiseAlerts.class.getName(), RaiseAlerts.class.getSimpleName())
        .contains(type.strip());
  }

  private void add(Rule rule, SettingsReader transform, List<String> notifiable, boolean rekeyed) {
    SettingsReader keys = transform.within("rules").within(rule.name());
    if (rules.stream().anyMatch(other -> other.name().equals(rule.name()))) {
      transform.problem("rules", "An earlier transform has a rule named " + rule.name() + " too.");
    }
    if (rule.destinations() != null && !notifiable.containsAll(rule.destinations())) {
      keys.problem(
          "notify", "Name destinations from " + DESTINATIONS + " " + notifiable + ", or none.");
    }
    if (rekeyed && rule.window() > 0 && !rule.partitionScope()) {
      keys.problem(
          "scope",
          "An earlier transform makes a key that Kafka did not partition by, so one group may be spread over several partitions and under-counted. Set this to partition to accept a count per partition.");
    }
    rules.add(rule);
  }

  private void checkDestinationsAreUsed(SettingsReader settings) {
    if (!problems.isEmpty()) {
      return;
    }
    for (Destination destination : destinations) {
      if (destination.severities().isEmpty() && rules.stream().noneMatch(destination::gets)) {
        settings.problem(
            DESTINATIONS + "." + destination.name() + ".severities",
            "Nothing would be sent here. List the severities that it gets, or name it in a rule's notify.");
      }
    }
  }

  static void refuse(Map<String, String> problems) {
    if (!problems.isEmpty()) {
      throw new ConfigException(
          problems.entrySet().stream()
              .map(problem -> problem.getKey() + ": " + problem.getValue())
              .collect(Collectors.joining("\n")));
    }
  }

  public boolean hasRules() {
    return !rules.isEmpty();
  }

  public TableName table() {
    return TableName.parse(config.getString(TABLE));
  }

  /** As the user spelled it, or null for the user's default. */
  public @Nullable String warehouse() {
    String warehouse = config.getString(WAREHOUSE);
    return warehouse == null || warehouse.isEmpty() ? null : warehouse;
  }

  /** Throws ConfigException if there is any problem, so that no rule runs half understood. */
  List<Rule> rules() {
    refuse(problems);
    return rules;
  }

  List<Destination> destinations() {
    return destinations;
  }
}
