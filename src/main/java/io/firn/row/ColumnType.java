package io.firn.row;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.io.NumberOutput;
import com.google.common.base.Enums;
import io.firn.common.Sql;
import java.math.BigDecimal;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A Snowflake column type.
 *
 * @param size the precision of a NUMBER, the length of a VARCHAR or BINARY, otherwise 0
 * @param scale the fractional digits of a NUMBER, TIME or TIMESTAMP, otherwise 0
 * @param bits the width of an Iceberg int, long, float, fixed or nanosecond timestamp, otherwise 0
 * @param structure what a STRUCTURED type holds, otherwise null
 */
public record ColumnType(
    Kind kind, int size, int scale, int bits, ColumnType.@Nullable StructuredType structure) {
  /** A VARCHAR declared without a length. The classic service takes no longer value. */
  public static final ColumnType VARCHAR = new ColumnType(Kind.VARCHAR, 16 << 20, 0);

  /** A BINARY declared without a length. The classic service takes no longer value. */
  public static final ColumnType BINARY = new ColumnType(Kind.BINARY, 8 << 20, 0);

  public static final ColumnType VARIANT = new ColumnType(Kind.VARIANT, 0, 0);
  public static final ColumnType OTHER = new ColumnType(Kind.OTHER, 0, 0);

  // Iceberg's own types. DESC TABLE does not tell these numbers from a NUMBER or a double.
  public static final ColumnType ICEBERG_INT = new ColumnType(Kind.NUMBER, 10, 0, 32, null);
  public static final ColumnType ICEBERG_LONG = new ColumnType(Kind.NUMBER, 19, 0, 64, null);
  public static final ColumnType ICEBERG_FLOAT = new ColumnType(Kind.FLOAT, 0, 0, 32, null);
  public static final ColumnType ICEBERG_STRING = new ColumnType(Kind.VARCHAR, 128 << 20, 0);
  public static final ColumnType ICEBERG_BINARY = new ColumnType(Kind.BINARY, 64 << 20, 0);

  private static final Pattern SQL =
      Pattern.compile("([A-Z_]+)(?:\\((\\d{1,9})(?:, ?(\\d{1,9}))?\\))?(?: COLLATE .*)?");

  public ColumnType(Kind kind, int size, int scale) {
    this(kind, size, scale, 0, null);
  }

  /** Reads a type as DESC TABLE prints it. Structured types, such as ARRAY(NUMBER), are OTHER. */
  public static ColumnType parse(String text) {
    Matcher type = SQL.matcher(text);
    if (!type.matches()) {
      return OTHER;
    }
    Kind kind = Enums.getIfPresent(Kind.class, type.group(1)).or(Kind.OTHER);
    return switch (kind) {
      case STRUCTURED -> OTHER;
      case NUMBER -> new ColumnType(kind, number(type, 2, 38), number(type, 3, 0));
      case VARCHAR -> new ColumnType(kind, number(type, 2, VARCHAR.size), 0);
      case BINARY -> new ColumnType(kind, number(type, 2, BINARY.size), 0);
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ ->
          new ColumnType(kind, 0, number(type, 2, 9));
      default -> new ColumnType(kind, 0, 0);
    };
  }

  private static int number(Matcher type, int group, int whenAbsent) {
    return type.group(group) == null ? whenAbsent : Integer.parseInt(type.group(group));
  }

  /** The widest type to which Firn would alter a column of this one, which may be this one. */
  public ColumnType widest() {
    return switch (kind) {
      case NUMBER -> bits > 0 ? ICEBERG_LONG : new ColumnType(kind, Numbers.MAX_PRECISION, scale);
      case FLOAT -> new ColumnType(kind, 0, 0);
      case VARCHAR -> new ColumnType(kind, Math.max(size, VARCHAR.size), 0);
      default -> this;
    };
  }

  /** Whether a value that fits the kind, size and scale is also within the {@link #bits}. */
  boolean hasBitsFor(Object fitted) {
    if (bits == 0) {
      return true;
    } else if (fitted instanceof Double number) {
      // A float holds 0.1, as its shortest digits are the same, but not 0.123456789.
      return !Double.isFinite(number)
          || number.floatValue() == number.doubleValue()
          || Double.parseDouble(NumberOutput.toString(number.floatValue(), true)) == number;
    } else if (fitted instanceof Long number) {
      return bits == Long.SIZE || number == number.intValue();
    } else if (fitted instanceof BigDecimal number) {
      return number.toBigInteger().bitLength() < bits;
    } else if (fitted instanceof byte[] bytes) {
      return bytes.length == size;
    }
    long seconds =
        fitted instanceof LocalDateTime time
            ? time.toEpochSecond(ZoneOffset.UTC)
            : ((OffsetDateTime) fitted).toEpochSecond();
    return Math.abs(seconds) < Long.MAX_VALUE / 1_000_000_000;
  }

  /** The type as SQL spells it. */
  @Override
  public String toString() {
    if (structure != null) {
      return structure.spell(Sql::quote, ColumnType::toString);
    }
    return switch (kind) {
      case NUMBER -> "NUMBER(" + size + "," + scale + ")";
      case VARCHAR, BINARY -> kind + "(" + size + ")";
      case TIME, TIMESTAMP_NTZ, TIMESTAMP_LTZ, TIMESTAMP_TZ -> kind + "(" + scale + ")";
      default -> kind.name();
    };
  }

  /** Each kind names the Java values that a fitted row holds for it. SQL NULL is always null. */
  public enum Kind {
    /** Long or BigDecimal, already at the column's scale or below. */
    NUMBER,
    /** Double. */
    FLOAT,
    /** String. */
    VARCHAR,
    /** byte[]. */
    BINARY,
    /** Boolean. */
    BOOLEAN,
    /** LocalDate. */
    DATE,
    /** LocalTime. */
    TIME,
    /** LocalDateTime. */
    TIMESTAMP_NTZ,
    /** OffsetDateTime. */
    TIMESTAMP_LTZ,
    /** OffsetDateTime. */
    TIMESTAMP_TZ,
    /**
     * A JSON value: Map with String keys, List, String (text, never JSON to be parsed), Boolean or
     * a finite boxed number, BigInteger, or BigDecimal that prints with no exponent. Maps and lists
     * may hold null.
     */
    VARIANT,
    /** A Map, as for VARIANT. */
    OBJECT,
    /** A List, as for VARIANT. */
    ARRAY,
    /**
     * An OBJECT, ARRAY or MAP with declared members: a Map or List of their values, in which a date
     * or time is ISO 8601 text. An OBJECT's Map has every member, if only as null.
     */
    STRUCTURED,
    /** A type that Firn cannot write, such as GEOGRAPHY. Always null. */
    OTHER
  }

  /**
   * An OBJECT, ARRAY or MAP with declared members.
   *
   * @param members an OBJECT's fields, an ARRAY's one element type, or a MAP's key and value types
   */
  public record StructuredType(Form form, List<Member> members) {
    /** Each is named as SQL spells it. */
    public enum Form {
      OBJECT,
      ARRAY,
      MAP
    }

    /** Only the members of an OBJECT have names, which are case-sensitive. */
    public record Member(String name, ColumnType type, boolean nullable) {
      public Member(String name, ColumnType type) {
        this(name, type, true);
      }
    }

    public static ColumnType of(Form form, List<Member> members) {
      return new ColumnType(
          ColumnType.Kind.STRUCTURED, 0, 0, 0, new StructuredType(form, List.copyOf(members)));
    }

    /** Whether a column can go from one type to the other without losing a member or a digit. */
    public static boolean keepsAll(ColumnType from, ColumnType to) {
      StructuredType before = from.structure();
      StructuredType after = to.structure();
      if (before == null || after == null) {
        return from.equals(to) || from.widest().equals(to);
      } else if (before.form != after.form) {
        return false;
      } else if (before.form != Form.OBJECT) {
        return keepsAll(before.content().type(), after.content().type());
      }
      Map<String, ColumnType> kept =
          after.members.stream().collect(Collectors.toMap(Member::name, Member::type));
      return before.members.stream()
          .allMatch(
              member ->
                  keepsAll(member.type(), kept.getOrDefault(member.name(), ColumnType.OTHER)));
    }

    /** An ARRAY's element or a MAP's value. */
    public Member content() {
      return members.get(members.size() - 1);
    }

    /** The type as SQL, given how the name and type of each member are spelled. */
    public String spell(UnaryOperator<String> names, Function<ColumnType, String> types) {
      return members.stream()
          .map(
              member ->
                  (form == Form.OBJECT ? names.apply(member.name()) + " " : "")
                      + types.apply(member.type())
                      + (member.nullable() ? "" : " NOT NULL"))
          .collect(joining(", ", form + "(", ")"));
    }
  }
}
