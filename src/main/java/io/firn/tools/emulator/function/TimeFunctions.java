package io.firn.tools.emulator.function;

import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Type;
import io.firn.tools.emulator.store.Type.Kind;
import io.firn.tools.emulator.value.TimeValues;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.DayOfWeek;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Functions of dates and times. Weeks start on Monday, as they do by default in Snowflake. */
final class TimeFunctions {
  /** A part of a date, as a number of some unit, and its other spellings. */
  private enum Part {
    YEAR(ChronoUnit.MONTHS, 12, "Y|YY|YYYY|YRS?"),
    QUARTER(ChronoUnit.MONTHS, 3, "Q|QTRS?"),
    MONTH(ChronoUnit.MONTHS, 1, "MM|MONS?"),
    WEEK(ChronoUnit.DAYS, 7, "W|WK"),
    DAY(ChronoUnit.DAYS, 1, "D|DD|DAYOFMONTH"),
    HOUR(ChronoUnit.HOURS, 1, "H|HH|HRS?"),
    MINUTE(ChronoUnit.MINUTES, 1, "M|MI|MINS?"),
    SECOND(ChronoUnit.SECONDS, 1, "S|SECS?"),
    MILLISECOND(ChronoUnit.MILLIS, 1, "MS|MSEC"),
    MICROSECOND(ChronoUnit.MICROS, 1, "US|USEC"),
    NANOSECOND(ChronoUnit.NANOS, 1, "NS|NSEC");

    final ChronoUnit unit;
    final int units;
    final String spellings;

    Part(ChronoUnit unit, int units, String spellings) {
      this.unit = unit;
      this.units = units;
      this.spellings = spellings;
    }

    static Part of(String word) {
      return Stream.of(values())
          .filter(part -> word.matches(part + "S?|" + part.spellings))
          .findFirst()
          .orElseThrow(() -> SqlError.unsupported("the date or time part " + word));
    }

    ZonedDateTime truncate(ZonedDateTime time) {
      if (unit.isTimeBased()) {
        return time.truncatedTo(unit);
      }
      ZonedDateTime day = time.truncatedTo(ChronoUnit.DAYS);
      return switch (this) {
        case WEEK -> day.with(DayOfWeek.MONDAY);
        case DAY -> day;
        default -> day.withDayOfMonth(1).minusMonths((day.getMonthValue() - 1) % units);
      };
    }
  }

  private TimeFunctions() {}

  static boolean temporal(Type type) {
    return type.timestamp() || type.is(Kind.DATE) || type.is(Kind.TIME);
  }

  static @Nullable Term compile(Invocation f) {
    Terms terms = f.terms();
    Term now = Term.constant(terms.now, Type.TIMESTAMP_LTZ);
    return switch (f.name()) {
      case "CURRENT_TIMESTAMP", "GETDATE" -> f.takes(0).terms().cast(now, Type.TIMESTAMP_LTZ);
      case "CURRENT_DATE" -> f.takes(0).terms().cast(now, Type.DATE);
      case "CURRENT_TIME" -> f.takes(0).terms().cast(now, Type.TIME);
      case "SYSDATE" -> Term.constant(f.takes(0).terms().now.toLocalDateTime(), Type.TIMESTAMP_NTZ);
      case "DATEADD", "TIMEADD", "TIMESTAMPADD" -> add(f.takes(3), Part.of(word(f)));
      case "DATEDIFF", "TIMEDIFF", "TIMESTAMPDIFF" -> difference(f.takes(3), Part.of(word(f)));
      case "DATE_TRUNC" -> {
        Part part = Part.of(word(f.takes(2)));
        Term time = time(f, 1);
        Type type = time.type();
        yield f.apply(
            type,
            v -> TimeValues.as(type, part.truncate(TimeValues.wallClock(v[1], type, terms.zone))),
            f.get(0),
            time);
      }
      case "DATE_PART", "EXTRACT" -> extract(f.takes(2), word(f), time(f, 1));
      case "YEAR",
          "QUARTER",
          "MONTH",
          "WEEK",
          "DAY",
          "DAYOFMONTH",
          "DAYOFWEEK",
          "DAYOFYEAR",
          "HOUR",
          "MINUTE",
          "SECOND" ->
          extract(f.takes(1), f.name(), time(f, 0));
      case "CONVERT_TIMEZONE" -> convert(f.takes(2, 3));
      default -> null;
    };
  }

  private static String word(Invocation f) {
    return ((String) f.constant(0, Type.VARCHAR)).toUpperCase(Locale.ROOT);
  }

  private static Term time(Invocation f, int index) {
    Type type = f.get(index).type();
    if (type.is(Kind.NUMBER)) {
      throw f.invalid();
    }
    return temporal(type) ? f.get(index) : f.as(index, Type.TIMESTAMP_NTZ);
  }

  private static Term add(Invocation f, Part part) {
    Term time = time(f, 2);
    Type from = time.type();
    Type to =
        from.is(Kind.DATE)
            ? (part.unit.isTimeBased() ? Type.TIMESTAMP_NTZ : from)
            : new Type(from.kind(), 0, 9);
    return f.apply(
        to,
        v -> {
          long units = ((BigDecimal) v[1]).longValueExact() * part.units;
          return TimeValues.as(
              to, TimeValues.wallClock(v[2], from, f.terms().zone).plus(units, part.unit));
        },
        f.get(0),
        f.as(1, Type.number(18, 0)),
        time);
  }

  /** Counts the boundaries that are crossed, not the whole units that have passed. */
  private static Term difference(Invocation f, Part part) {
    List<Term> times = f.terms().unify(List.of(time(f, 1), time(f, 2)));
    Type type = times.get(0).type();
    return f.apply(
        Type.INTEGER,
        v -> {
          ZonedDateTime start = part.truncate(TimeValues.wallClock(v[1], type, f.terms().zone));
          ZonedDateTime end = part.truncate(TimeValues.wallClock(v[2], type, f.terms().zone));
          return BigDecimal.valueOf(
              part.unit.isTimeBased()
                  ? part.unit.between(start, end)
                  : part.unit.between(start.toLocalDate(), end.toLocalDate()) / part.units);
        },
        f.get(0),
        times.get(0),
        times.get(1));
  }

  private static Term extract(Invocation f, String word, Term time) {
    Function<ZonedDateTime, BigDecimal> field =
        switch (word) {
          case "EPOCH", "EPOCH_SECOND", "EPOCH_SECONDS" -> at -> epoch(at, 0);
          case "EPOCH_MILLISECOND", "EPOCH_MILLISECONDS" -> at -> epoch(at, 3);
          case "EPOCH_MICROSECOND", "EPOCH_MICROSECONDS" -> at -> epoch(at, 6);
          case "EPOCH_NANOSECOND", "EPOCH_NANOSECONDS" -> at -> epoch(at, 9);
          default -> field(word).andThen(BigDecimal::new);
        };
    return f.terms()
        .apply(
            "EXTRACT " + word,
            Type.INTEGER,
            List.of(time),
            v -> field.apply(TimeValues.wallClock(v[0], time.type(), f.terms().zone)));
  }

  private static Function<ZonedDateTime, Integer> field(String word) {
    return switch (word) {
      case "DAYOFWEEK", "DOW" -> at -> at.getDayOfWeek().getValue() % 7;
      case "DAYOFYEAR", "DOY" -> ZonedDateTime::getDayOfYear;
      default ->
          switch (Part.of(word)) {
            case YEAR -> ZonedDateTime::getYear;
            case QUARTER -> at -> at.get(IsoFields.QUARTER_OF_YEAR);
            case MONTH -> ZonedDateTime::getMonthValue;
            case WEEK -> at -> at.get(IsoFields.WEEK_OF_WEEK_BASED_YEAR);
            case DAY -> ZonedDateTime::getDayOfMonth;
            case HOUR -> ZonedDateTime::getHour;
            case MINUTE -> ZonedDateTime::getMinute;
            case SECOND -> ZonedDateTime::getSecond;
            case NANOSECOND -> ZonedDateTime::getNano;
            default -> throw SqlError.unsupported("extracting " + word);
          };
    };
  }

  private static BigDecimal epoch(ZonedDateTime time, int digits) {
    return Type.seconds(time.toInstant()).movePointRight(digits).setScale(0, RoundingMode.FLOOR);
  }

  private static Term convert(Invocation f) {
    if (f.size() == 2) {
      return f.apply(
          Type.TIMESTAMP_TZ,
          v ->
              ((OffsetDateTime) v[1])
                  .atZoneSameInstant(TimeValues.zone((String) v[0]))
                  .toOffsetDateTime(),
          f.text(0),
          f.as(1, Type.TIMESTAMP_TZ));
    }
    return f.apply(
        Type.TIMESTAMP_NTZ,
        v ->
            ((LocalDateTime) v[2])
                .atZone(TimeValues.zone((String) v[0]))
                .withZoneSameInstant(TimeValues.zone((String) v[1]))
                .toLocalDateTime(),
        f.text(0),
        f.text(1),
        f.as(2, Type.TIMESTAMP_NTZ));
  }
}
