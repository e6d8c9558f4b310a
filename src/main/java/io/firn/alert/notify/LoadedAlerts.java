package io.firn.alert.notify;

import io.firn.alert.journal.RaisedAlert;
import io.firn.alert.notify.PendingAlert.Position;
import java.util.HashMap;
import java.util.Map;

/** The alerts of one journal partition that any reader has in memory. */
final class LoadedAlerts {
  private final Map<Position, PendingAlert> alerts = new HashMap<>();
  private final ContextQueries queries;

  LoadedAlerts(ContextQueries queries) {
    this.queries = queries;
  }

  /** The first reader to ask for an alert starts its context query's timeout. */
  PendingAlert retain(Position position, RaisedAlert raised, long now) {
    PendingAlert pending = alerts.get(position);
    if (pending == null) {
      pending = new PendingAlert(position, raised, now);
      alerts.put(position, pending);
      queries.add(pending);
    }
    pending.retain();
    return pending;
  }

  void release(PendingAlert pending) {
    if (pending.release()) {
      alerts.remove(pending.position());
      queries.cancel(pending);
    }
  }
}
