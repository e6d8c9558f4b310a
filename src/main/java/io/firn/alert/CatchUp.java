package io.firn.alert;

import java.util.List;
import org.apache.kafka.connect.sink.SinkRecord;

/**
 * A second reading of a partition, which follows the live one to raise the alerts that were shed.
 * Kafka is their queue, so an outage of any length costs no memory. There is one consumer for both
 * readings, so after each stretch this one rests for as long again, and new rows get their turn.
 */
final class CatchUp {
  private static final long MAX_REST_MILLIS = 5_000;

  private final Reading reading;
  private final long firstShed;
  private long lastShed;
  private long owed;
  private boolean awake;
  private long wokeAt;
  private long restsUntil = Long.MIN_VALUE;

  CatchUp(Reading reading, long firstShed) {
    this.reading = reading;
    this.firstShed = firstShed;
  }

  void shed(long offset, int alerts) {
    lastShed = offset;
    owed += alerts;
  }

  long bytes() {
    return reading.bytes();
  }

  long owed() {
    return owed;
  }

  long firstOwed() {
    return Math.max(firstShed, reading.position());
  }

  boolean reading() {
    return awake;
  }

  long position() {
    return reading.position();
  }

  Reading.Place place() {
    return reading.place();
  }

  void wake(long now) {
    if (!awake && now >= restsUntil) {
      awake = true;
      wokeAt = now;
    }
  }

  void rest(long now) {
    awake = false;
    restsUntil = now + Math.min(now - wokeAt, MAX_REST_MILLIS);
  }

  boolean wants(long offset) {
    return offset >= reading.position() && offset <= lastShed;
  }

  boolean endsWith(long offset) {
    return offset >= lastShed;
  }

  List<Raised> accept(SinkRecord record, List<Match> matches) {
    List<Raised> raised = reading.accept(record, matches, Watcher.NONE);
    owed -= raised.size();
    return raised;
  }
}
