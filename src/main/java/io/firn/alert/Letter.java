package io.firn.alert;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** An alert on its way out, shared by the table and the destinations. Guarded by the desk. */
final class Letter {
  /** How to raise it again. */
  final Reading.Place place;

  /** Its size, with room for a context that has yet to come. */
  final int bytes;

  final List<@Nullable Object> parameters;
  Alert alert;

  /** The query that it is waiting for, if any. */
  @Nullable ContextQuery query;

  Letter(
      Alert alert,
      Reading.Place place,
      @Nullable ContextQuery query,
      List<@Nullable Object> parameters) {
    this.alert = alert;
    this.place = place;
    this.query = query;
    this.parameters = parameters;
    this.bytes = alert.bytes() + (query == null ? 0 : Json.MAX_CONTEXT);
  }

  long age(long now) {
    return now - alert.raisedAt().toEpochMilli();
  }

  void answer(String context) {
    if (query != null) {
      alert = alert.withContext(context);
      query = null;
    }
  }
}
