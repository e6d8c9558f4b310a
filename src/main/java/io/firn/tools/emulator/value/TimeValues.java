package io.firn.tools.emulator.value;

import io.firn.tools.emulator.store.SqlError;
import io.firn.tools.emulator.store.Type;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.time.temporal.ChronoField;
import java.time.temporal.TemporalAccessor;
import java.time.temporal.TemporalQueries;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads, writes and converts dates and times. Each passes through a ZonedDateTime. */
public final class TimeValues {
  private static final Pattern ISO =
      Pattern.compile(
          "(-?\\d{4,6})-(\\d\\d?)-(\\d\\d?)(?:[ T](\\d\\d?(?::\\d\\d?){0,2}(?:\\.\\d*)?))?"
              + " ?(Z|[+-]\\d\\d(?::?\\d\\d)?)?");
  private static final Pattern CLOCK =
      Pattern.compile("(\\d\\d?)(?::(\\d\\d?)(?::(\\d\\d?)(?:\\.(\\d*))?)?)?");
  private static final Pattern EPOCH = Pattern.compile("-?\\d{1,30}");
  private static final Pattern ELEMENT =
      Pattern.compile(
          "YYYY|MMMM|MON|MM|DD|DY|HH24|HH12|MI|SS|[AP]M|\\.?FF\\d?|TZH:?TZM|\"[^\"]*\"|.",
          Pattern.CASE_INSENSITIVE);
  private static final BigDecimal LAST_EPOCH_SECOND = BigDecimal.valueOf(31_536_000_000L);
  private static final Map<String, DateTimeFormatter> FORMATS = new ConcurrentHashMap<>();

  private TimeValues() {}

  /** A Java value of any date or time type. One without a zone is taken to be in the given one. */
  public static ZonedDateTime zoned(Object value, Type type, ZoneId zone) {
    return switch (type.kind()) {
      case DATE -> ((LocalDate) value).atStartOfDay(zone);
      case TIME -> LocalDate.EPOCH.atTime((LocalTime) value).atZone(zone);
      case TIMESTAMP_NTZ -> ((LocalDateTime) value).atZone(zone);
      case TIMESTAMP_LTZ -> ((OffsetDateTime) value).atZoneSameInstant(zone);
      default -> ((OffsetDateTime) value).toZonedDateTime();
    };
  }

  /** As {@link #zoned}, but in UTC for a type with no zone, so that no clock change can move it. */
  public static ZonedDateTime wallClock(Object value, Type type, ZoneId zone) {
    return zoned(value, type, hasZone(type) ? zone : ZoneOffset.UTC);
  }

  public static ZoneId zone(String name) {
    try {
      return ZoneId.of(name);
    } catch (DateTimeException e) {
      throw new SqlError(100076, "22000", "Unknown timezone: '" + name + "'");
    }
  }

  public static boolean hasZone(Type type) {
    return type.is(Type.Kind.TIMESTAMP_LTZ) || type.is(Type.Kind.TIMESTAMP_TZ);
  }

  /** The Java value for a type, cut to its scale. */
  public static Object as(Type type, ZonedDateTime time) {
    int unit = (int) Math.pow(10, 9 - type.scale());
    ZonedDateTime cut = time.withNano(time.getNano() / unit * unit);
    return switch (type.kind()) {
      case DATE -> cut.toLocalDate();
      case TIME -> cut.toLocalTime();
      case TIMESTAMP_NTZ -> cut.toLocalDateTime();
      default -> cut.toOffsetDateTime();
    };
  }

  /** ISO 8601, or an epoch whose unit is told from its size. Throws DateTimeException. */
  static ZonedDateTime parse(String text, Type type, ZoneId zone) {
    if (EPOCH.matcher(text).matches()) {
      BigDecimal epoch = new BigDecimal(text);
      for (int i = 0; i < 3 && epoch.abs().compareTo(LAST_EPOCH_SECOND) >= 0; i++) {
        epoch = epoch.movePointLeft(3);
      }
      return Type.instant(epoch).atZone(zone);
    }
    Matcher iso = ISO.matcher(text);
    if (!iso.matches()) {
      if (type.is(Type.Kind.TIME)) {
        return LocalDate.EPOCH.atTime(clock(text)).atZone(zone);
      }
      throw new DateTimeException(text);
    }
    return LocalDate.of(number(iso, 1), number(iso, 2), number(iso, 3))
        .atTime(iso.group(4) == null ? LocalTime.MIDNIGHT : clock(iso.group(4)))
        .atZone(iso.group(5) == null ? zone : ZoneOffset.of(iso.group(5)));
  }

  /** Reads text in one of Snowflake's formats. Throws DateTimeException. */
  public static ZonedDateTime parse(String text, String format, ZoneId zone) {
    TemporalAccessor parsed = format(format).parse(text);
    return ZonedDateTime.of(
        Objects.requireNonNullElse(parsed.query(TemporalQueries.localDate()), LocalDate.EPOCH),
        Objects.requireNonNullElse(parsed.query(TemporalQueries.localTime()), LocalTime.MIDNIGHT),
        Objects.requireNonNullElse(parsed.query(TemporalQueries.zone()), zone));
  }

  /** Snowflake's default output format for a type. */
  public static String usualFormat(Type type) {
    return switch (type.kind()) {
      case DATE -> "YYYY-MM-DD";
      case TIME -> "HH24:MI:SS";
      case TIMESTAMP_NTZ -> "YYYY-MM-DD HH24:MI:SS.FF3";
      default -> "YYYY-MM-DD HH24:MI:SS.FF3 TZHTZM";
    };
  }

  /** Translates a format such as {@code YYYY-MM-DD}. */
  public static DateTimeFormatter format(String format) {
    if (FORMATS.size() > 100) {
      FORMATS.clear();
    }
    return FORMATS.computeIfAbsent(format, TimeValues::translate);
  }

  private static DateTimeFormatter translate(String format) {
    DateTimeFormatterBuilder out = new DateTimeFormatterBuilder().parseCaseInsensitive();
    Matcher elements = ELEMENT.matcher(format);
    while (elements.find()) {
      String element = elements.group().toUpperCase(Locale.ROOT);
      switch (element) {
        case "YYYY" -> out.appendPattern("uuuu");
        case "MMMM", "MM" -> out.appendPattern(element);
        case "MON" -> out.appendPattern("MMM");
        case "DD" -> out.appendPattern("dd");
        case "DY" -> out.appendPattern("EEE");
        case "HH24" -> out.appendPattern("HH");
        case "HH12" -> out.appendPattern("hh");
        case "MI" -> out.appendPattern("mm");
        case "SS" -> out.appendPattern("ss");
        case "AM", "PM" -> out.appendPattern("a");
        case "TZH:TZM" -> out.appendOffset("+HH:MM", "Z");
        case "TZHTZM" -> out.appendOffset("+HHMM", "Z");
        default -> {
          if (element.matches("\\.?FF[1-9]?")) {
            int digits = element.endsWith("F") ? 9 : element.charAt(element.length() - 1) - '0';
            out.parseLenient()
                .appendFraction(ChronoField.NANO_OF_SECOND, digits, digits, element.startsWith("."))
                .parseStrict();
          } else if (element.matches("\".*\"|[^A-SU-Z]")) {
            out.appendLiteral(elements.group().replace("\"", ""));
          } else {
            throw SqlError.unsupported("the format '" + format + "'");
          }
        }
      }
    }
    return out.toFormatter(Locale.US).withResolverStyle(ResolverStyle.STRICT);
  }

  private static LocalTime clock(String text) {
    Matcher clock = CLOCK.matcher(text);
    if (!clock.matches()) {
      throw new DateTimeException(text);
    }
    String fraction = Objects.requireNonNullElse(clock.group(4), "") + "000000000";
    return LocalTime.of(
        number(clock, 1),
        number(clock, 2),
        number(clock, 3),
        Integer.parseInt(fraction.substring(0, 9)));
  }

  private static int number(Matcher match, int group) {
    return match.group(group) == null ? 0 : Integer.parseInt(match.group(group));
  }
}
