package io.firn.tools.cli.copy;

import io.firn.row.ColumnType;
import io.firn.row.ColumnType.Kind;
import io.firn.row.NaturalType;
import java.math.BigDecimal;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.connect.data.Decimal;
import org.apache.kafka.connect.data.Schema;
import org.apache.kafka.connect.data.SchemaBuilder;
import org.jspecify.annotations.Nullable;

/**
 * A MySQL column: how it is read, and the Snowflake type that holds it.
 *
 * @param expression selects its value
 */
record SourceColumn(
    String name, boolean nullable, String comment, ColumnType type, Form form, String expression) {
  private static final Pattern TYPE = Pattern.compile("(\\w+)(?:\\((\\d+)(?:,(\\d+))?\\))?.*");
  private static final ColumnType LONGEST_TEXT = NaturalType.of(Schema.STRING_SCHEMA, null);
  private static final ColumnType LONGEST_BYTES = NaturalType.of(Schema.BYTES_SCHEMA, null);

  /** How a value is taken from the driver. */
  enum Form {
    INTEGER(SchemaBuilder.int64()),
    DECIMAL(Decimal.builder(0)),
    FLOAT(SchemaBuilder.float32()),
    DOUBLE(SchemaBuilder.float64()),
    TEXT(SchemaBuilder.string()),
    /** ENUM and SET: text, which the server sorts by its number. */
    LABEL(SchemaBuilder.string()),
    /** A string whose schema has this name is parsed as JSON when it becomes a row. */
    JSON(SchemaBuilder.string().name("io.debezium.data.Json")),
    BYTES(SchemaBuilder.bytes());

    @SuppressWarnings("ImmutableEnumChecker") // A built schema is immutable.
    final Schema schema;

    Form(SchemaBuilder schema) {
      this.schema = schema.optional().build();
    }
  }

  private record Mapping(ColumnType type, Form form, String template) {
    Mapping(Kind kind, int size, int scale, Form form, String template) {
      this(new ColumnType(kind, size, scale), form, template);
    }
  }

  /**
   * @param declared the type as SHOW COLUMNS gives it
   */
  static SourceColumn of(String name, String declared, boolean nullable, String comment) {
    Mapping mapping = map(declared.toLowerCase(Locale.ROOT).lines().findFirst().orElse(""));
    String expression = mapping.template().formatted(quote(name));
    return new SourceColumn(name, nullable, comment, mapping.type(), mapping.form(), expression);
  }

  /**
   * Dates and times are read as the server's own text. The driver would shift them to a time zone,
   * and would alter a zero date or a TIME of 100 hours. As text, those end up in RECORD_RESCUED.
   */
  private static Mapping map(String declared) {
    Matcher parts = TYPE.matcher(declared);
    String base = parts.lookingAt() ? parts.group(1) : "";
    int size = number(parts.group(2));
    boolean unsigned = declared.contains("unsigned");
    String asText = "CAST(%s AS CHAR)";
    return switch (base) {
      case "tinyint" -> integer(3);
      case "smallint" -> integer(5);
      case "mediumint" -> integer(unsigned ? 8 : 7);
      case "int" -> integer(10);
      case "bigint" -> unsigned ? decimal(20, 0) : integer(19);
      case "decimal" -> decimal(size, number(parts.group(3)));
      case "year" -> new Mapping(Kind.NUMBER, 4, 0, Form.INTEGER, "%s + 0");
      case "bit" ->
          size == 1
              ? new Mapping(Kind.BOOLEAN, 0, 0, Form.INTEGER, "%s + 0")
              : new Mapping(Kind.NUMBER, 20, 0, Form.DECIMAL, "CAST(%s AS UNSIGNED)");
      case "float" -> new Mapping(Kind.FLOAT, 0, 0, Form.FLOAT, "%s");
      case "double" -> new Mapping(Kind.FLOAT, 0, 0, Form.DOUBLE, "%s");
      case "date" -> new Mapping(Kind.DATE, 0, 0, Form.TEXT, asText);
      case "time" -> new Mapping(Kind.TIME, 0, size, Form.TEXT, asText);
      case "datetime" -> new Mapping(Kind.TIMESTAMP_NTZ, 0, size, Form.TEXT, asText);
      case "timestamp" -> new Mapping(Kind.TIMESTAMP_LTZ, 0, size, Form.TEXT, asText);
      case "char", "varchar" -> new Mapping(Kind.VARCHAR, Math.max(size, 1), 0, Form.TEXT, "%s");
      case "tinytext", "text", "mediumtext", "longtext" ->
          new Mapping(LONGEST_TEXT, Form.TEXT, "%s");
      case "enum", "set" -> new Mapping(LONGEST_TEXT, Form.LABEL, "%s");
      case "json" -> new Mapping(ColumnType.VARIANT, Form.JSON, "%s");
      case "uuid", "inet4", "inet6" -> new Mapping(LONGEST_TEXT, Form.TEXT, asText);
      case "binary", "varbinary" ->
          new Mapping(Kind.BINARY, Math.max(size, 1), 0, Form.BYTES, "%s");
      default ->
          base.matches("geom.*|(multi)?(point|linestring|polygon)")
              ? new Mapping(
                  LONGEST_TEXT, Form.TEXT, "CONCAT('SRID=', ST_SRID(%1$s), ';', ST_AsText(%1$s))")
              : new Mapping(LONGEST_BYTES, Form.BYTES, "%s");
    };
  }

  private static Mapping integer(int digits) {
    return new Mapping(Kind.NUMBER, digits, 0, Form.INTEGER, "%s");
  }

  private static Mapping decimal(int digits, int scale) {
    Schema schema = Decimal.builder(scale).parameter("connect.decimal.precision", "" + digits);
    return new Mapping(NaturalType.of(schema, null), Form.DECIMAL, "%s");
  }

  private static int number(@Nullable String digits) {
    return digits == null ? 0 : Integer.parseInt(digits);
  }

  static String quote(String identifier) {
    return '`' + identifier.replace("`", "``") + '`';
  }

  String sql() {
    return quote(name);
  }

  @Nullable Object read(ResultSet row, int index) throws SQLException {
    Object value =
        switch (form) {
          case INTEGER -> row.getLong(index);
          case DECIMAL -> row.getBigDecimal(index);
          case FLOAT -> row.getFloat(index);
          case DOUBLE -> row.getDouble(index);
          case TEXT, LABEL, JSON -> row.getString(index);
          case BYTES -> row.getBytes(index);
        };
    return row.wasNull() ? null : value;
  }

  /** SQL for the text that stands for this column's value in a {@link Position}. */
  String positionExpression() {
    return switch (form) {
      case LABEL -> "CAST(" + sql() + " AS UNSIGNED)";
      case FLOAT, DOUBLE -> sql() + " + 0e0";
      case BYTES -> "HEX(" + sql() + ")";
      default -> expression;
    };
  }

  /**
   * Binds a position's text so that the server compares it in the order in which it sorts the
   * column.
   */
  void bind(PreparedStatement statement, int index, String position) throws SQLException {
    try {
      switch (form) {
        case INTEGER -> statement.setLong(index, Long.parseLong(position));
        case DECIMAL, LABEL -> statement.setBigDecimal(index, new BigDecimal(position));
        case FLOAT, DOUBLE -> statement.setDouble(index, Double.parseDouble(position));
        case BYTES -> statement.setBytes(index, HexFormat.of().parseHex(position));
        case TEXT, JSON -> statement.setString(index, position);
      }
    } catch (IllegalArgumentException e) {
      throw new SQLException(
          "'%s' is no position in column %s, which takes %s."
              .formatted(position, name, form == Form.BYTES ? "hex digits" : "a number"),
          e);
    }
  }
}
