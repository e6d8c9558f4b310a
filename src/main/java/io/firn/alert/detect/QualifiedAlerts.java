package io.firn.alert.detect;

import static java.util.Objects.requireNonNullElse;

import io.firn.alert.journal.Matches;
import io.firn.alert.journal.Paging;
import io.firn.alert.journal.RaisedAlert;
import io.firn.alert.rule.RuleVersion;
import io.firn.common.ElementOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The matches of windows that were judged to be alerts, until those are built and raised. A window
 * does not hold a match's record, so that is fetched from the journal.
 */
final class QualifiedAlerts {
  /** So many alerts are built together, in the order of their entries, to fetch each entry once. */
  private static final int ALERTS_PER_FETCH = 5_000;

  private record Qualified(WindowMatch match, Map<String, Object> window, boolean anew) {}

  private final Detector.Host host;
  private final AlertBuilder builder;
  private final Incidents incidents;
  private final Consumer<RaisedAlert> raise;
  private final Consumer<RuleVersion> onTooManyIncidents;
  private final List<Qualified> qualified = new ArrayList<>();

  QualifiedAlerts(
      Detector.Host host,
      AlertBuilder builder,
      Incidents incidents,
      Consumer<RaisedAlert> raise,
      Consumer<RuleVersion> onTooManyIncidents) {
    this.host = host;
    this.builder = builder;
    this.incidents = incidents;
    this.raise = raise;
    this.onTooManyIncidents = onTooManyIncidents;
  }

  /**
   * @param anew whether the alert must not join the incident that its group has open
   */
  void add(WindowMatch match, Map<String, Object> window, boolean anew) {
    qualified.add(new Qualified(match, window, anew));
    if (qualified.size() >= ALERTS_PER_FETCH) {
      raiseAll();
    }
  }

  void raiseAll() {
    qualified.sort(Comparator.comparingLong(alert -> alert.match().journalOffset));
    long fetched = -1;
    Map<String, Matches.Item> items = new HashMap<>();
    for (Qualified alert : qualified) {
      WindowMatch match = alert.match();
      if (match.journalOffset != fetched) {
        fetched = match.journalOffset;
        items = itemsByKey(host.matchesAt(fetched));
      }
      Matches.Item item = items.get(itemKey(match.version.name(), match.place(), match.group.key));
      raise.accept(withIncident(alert, builder.build(match, item, alert.window())));
    }
    qualified.clear();
  }

  /** An alert that pages no one has no incident, since there would be nothing to resolve. */
  private RaisedAlert withIncident(Qualified alert, RaisedAlert raised) {
    RuleVersion version = alert.match().version;
    if (!version.hasIncidents()
        || raised.destinations().isEmpty()
        || raised.paging().action() != Paging.Action.SEND) {
      return raised;
    }
    RaisedAlert joined = incidents.join(alert.match(), raised, alert.anew());
    if (joined == null) {
      onTooManyIncidents.accept(version);
    }
    return requireNonNullElse(joined, raised);
  }

  private static Map<String, Matches.Item> itemsByKey(@Nullable Matches matches) {
    Map<String, Matches.Item> items = new HashMap<>();
    if (matches != null) {
      for (Matches.Item item : matches.items()) {
        String rule = matches.rules().get(item.rule()).rule().name();
        if (!item.match().clears()) {
          items.put(itemKey(rule, item.place(), item.match().group()), item);
        }
      }
    }
    return items;
  }

  /** The steps of a sequence may put one record in several groups. */
  private static String itemKey(String rule, ElementOffset place, String group) {
    return rule + " " + place.offset() + " " + place.element() + " " + group;
  }
}
