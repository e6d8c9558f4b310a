package io.firn.alert.journal;

import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An alert as the journal holds it. It has all that its delivery needs, so it is delivered the same
 * whatever becomes of its rule.
 *
 * @param row false only for an alert that release 0.1.0 has already written to the table
 * @param destinations the names of those that must be notified
 * @param query the rule's {@code context.sql}, if it has one
 * @param quiet the quiet period that the alert starts, if its rule keeps any
 */
public record RaisedAlert(
    Alert alert,
    boolean row,
    List<String> destinations,
    @Nullable Query query,
    @Nullable Quiet quiet) {

  /**
   * A SELECT whose rows go with the alert.
   *
   * @param parameters each is null, a Boolean, a BigDecimal or a String
   * @param error why the parameters could not be worked out, in which case it must not be run
   */
  public record Query(
      String sql,
      List<@Nullable Object> parameters,
      int maxRows,
      Duration timeout,
      @Nullable String error) {}

  /**
   * Which rule and group the alert keeps quiet, and around which event time.
   *
   * @param stateId names the rule's windows
   * @param time in microseconds since the epoch
   * @param keepUntil the horizon, in epoch milliseconds, at which this may be forgotten
   */
  public record Quiet(String stateId, String group, long time, long keepUntil) {}
}
