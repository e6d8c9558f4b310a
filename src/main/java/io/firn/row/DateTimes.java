package io.firn.row;

import static java.time.temporal.ChronoField.NANO_OF_SECOND;

import com.google.common.math.IntMath;
import io.firn.row.ColumnType.Kind;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.chrono.IsoChronology;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoUnit;
import java.time.temporal.Temporal;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Converts values for date and time columns. A value with no zone is in UTC, not the worker's. */
final class DateTimes {
  private static final Pattern EPOCH = Pattern.compile("[+-]?\\d{1,19}");

  /** Snowflake reads an epoch below this as seconds, below 1000 times this as millis, and so on. */
  private static final long SECONDS_LIMIT = 31_536_000_000L;

  /** A date, then optionally a time, then optionally an offset and a zone. */
  private static final DateTimeFormatter DATE_TIME =
      new DateTimeFormatterBuilder()
          .parseCaseInsensitive()
          .append(DateTimeFormatter.ISO_LOCAL_DATE)
          .optionalStart()
          .appendLiteral('T')
          .append(DateTimeFormatter.ISO_LOCAL_TIME)
          .optionalStart()
          .parseLenient()
          .appendOffset("+HH", "Z")
          .optionalStart()
          .appendLiteral('[')
          .parseCaseSensitive()
          .appendZoneRegionId()
          .appendLiteral(']')
          .toFormatter(Locale.ROOT)
          .withChronology(IsoChronology.INSTANCE)
          .withResolverStyle(ResolverStyle.STRICT);

  private DateTimes() {}

  /**
   * The value for a date or time column, or null if it cannot hold it.
   *
   * @param value a java.time value, ISO text, or an epoch as a number or text
   * @param truncates whether digits beyond the column's scale may be cut off
   */
  static @Nullable Object fit(Object value, ColumnType type, boolean truncates) {
    try {
      Temporal time = type.kind() == Kind.TIME ? timeOfDay(value) : dateTime(value);
      if (time == null) {
        return null;
      }
      int nanos = time.get(NANO_OF_SECOND);
      int excess = type.kind() == Kind.DATE ? 0 : nanos % IntMath.pow(10, 9 - type.scale());
      if (excess != 0 && !truncates) {
        return null;
      }
      time = excess == 0 ? time : time.with(NANO_OF_SECOND, nanos - excess);
      return time instanceof OffsetDateTime dateTime ? asKind(dateTime, type.kind()) : time;
    } catch (DateTimeException | NumberFormatException e) {
      return null;
    }
  }

  private static @Nullable Object asKind(OffsetDateTime time, Kind kind) {
    if (!inRange(time)) {
      return null;
    } else if (kind == Kind.TIMESTAMP_NTZ) {
      return time.toLocalDateTime();
    } else if (kind == Kind.DATE) {
      return time.toLocalTime().equals(LocalTime.MIDNIGHT) ? time.toLocalDate() : null;
    }
    OffsetDateTime utc = time.withOffsetSameInstant(ZoneOffset.UTC);
    if (!inRange(utc)) {
      return null;
    } else if (kind == Kind.TIMESTAMP_LTZ) {
      return utc;
    }
    return time.getOffset().getTotalSeconds() % 60 == 0 ? time : null;
  }

  private static boolean inRange(OffsetDateTime time) {
    return time.getYear() >= 1 && time.getYear() <= 9999;
  }

  private static @Nullable LocalTime timeOfDay(Object value) {
    if (value instanceof LocalTime time) {
      return time;
    }
    Long seconds = epoch(value);
    if (seconds != null) {
      return LocalTime.ofSecondOfDay(seconds);
    }
    return value instanceof String text
        ? LocalTime.parse(text.trim(), DateTimeFormatter.ISO_TIME)
        : null;
  }

  private static @Nullable OffsetDateTime dateTime(Object value) {
    if (value instanceof OffsetDateTime time) {
      return time;
    } else if (value instanceof LocalDate date) {
      return date.atStartOfDay().atOffset(ZoneOffset.UTC);
    }
    Long epoch = epoch(value);
    if (epoch != null) {
      return Instant.EPOCH.plus(epoch, guessUnit(epoch)).atOffset(ZoneOffset.UTC);
    }
    return value instanceof String text ? parse(text.trim()) : null;
  }

  private static OffsetDateTime parse(String text) {
    TemporalAccessor parsed = DATE_TIME.parse(text.replace(' ', 'T'));
    if (parsed.query(TemporalQueries.zone()) != null) {
      return ZonedDateTime.from(parsed).toOffsetDateTime();
    }
    return parsed.query(TemporalQueries.localTime()) != null
        ? LocalDateTime.from(parsed).atOffset(ZoneOffset.UTC)
        : LocalDate.from(parsed).atStartOfDay().atOffset(ZoneOffset.UTC);
  }

  private static @Nullable Long epoch(Object value) {
    if (value instanceof String text && EPOCH.matcher(text.trim()).matches()) {
      return Long.parseLong(text.trim());
    }
    return Numbers.isIntegral(value) ? ((Number) value).longValue() : null;
  }

  private static ChronoUnit guessUnit(long epoch) {
    long size = Math.abs(epoch / SECONDS_LIMIT);
    if (size < 1000) {
      return size < 1 ? ChronoUnit.SECONDS : ChronoUnit.MILLIS;
    }
    return size < 1_000_000 ? ChronoUnit.MICROS : ChronoUnit.NANOS;
  }
}
