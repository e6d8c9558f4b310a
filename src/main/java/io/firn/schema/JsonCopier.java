package io.firn.schema;

import io.firn.row.Coercion;
import io.firn.row.ColumnType;
import io.firn.row.TypeOrigin;
import io.firn.row.scan.ScannedObject;
import io.firn.row.scan.ValueKind;
import java.util.Arrays;
import java.util.function.IntConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides which values of a scanned message need not be built: those that their column's {@link
 * Coercion} would take unchanged, as their kind and length alone show.
 */
@SuppressWarnings("EnumOrdinal") // An EnumMap for each column would box every length.
final class JsonCopier {
  private static final int KINDS = ValueKind.values().length;
  private static final int ANY = Integer.MAX_VALUE;
  private static final int NO_FIELD = -1;

  /** No number of so many digits is rounded by a double, or is large to {@link Widening}. */
  private static final int SAFE_DIGITS = 15;

  /** No integer of so many digits overflows an Iceberg table's 32-bit column. */
  private static final int SAFE_INT_DIGITS = 9;

  /** Which field goes to which column, for all the messages that have the same names. */
  private static final class Placement {
    final Object names;

    /** By column, its field's number. */
    final int[] fields;

    /** By field, its column's index, or a negative number if it has none. */
    final int[] columns;

    /** Whether two fields want one column. */
    boolean clashes;

    Placement(ColumnIndex table, ScannedObject message) {
      names = message.names();
      fields = new int[table.columns.length];
      Arrays.fill(fields, NO_FIELD);
      columns = new int[message.size()];
      for (int field = 0; field < columns.length; field++) {
        int column = table.child(table.root, message.name(field)).index();
        columns[field] = column;
        if (column >= 0) {
          clashes |= fields[column] != NO_FIELD;
          fields[column] = field;
        }
      }
    }
  }

  private final ColumnIndex table;
  private @Nullable Placement latest;

  /** By column and kind, the most bytes that are copied. It is 0 for a kind that never is. */
  private final int[] longest;

  JsonCopier(ColumnIndex table) {
    this.table = table;
    longest = new int[table.columns.length * KINDS];
    for (int column = 0; column < table.columns.length; column++) {
      for (ValueKind kind : ValueKind.values()) {
        longest[column * KINDS + kind.ordinal()] = longest(table.coercions[column], kind);
      }
    }
  }

  private static int longest(Coercion coercion, ValueKind kind) {
    ColumnType type = coercion.type();
    boolean text = kind == ValueKind.TEXT || kind == ValueKind.ESCAPED_TEXT;
    boolean number = kind == ValueKind.INTEGER || kind == ValueKind.FRACTION;
    boolean narrow = type.bits() == Integer.SIZE;
    return switch (type.kind()) {
      case NUMBER ->
          kind == ValueKind.INTEGER && type.scale() == 0
              ? Math.min(type.size(), narrow ? SAFE_INT_DIGITS : SAFE_DIGITS)
              : 0;
      case FLOAT -> number && !narrow ? SAFE_DIGITS : 0;
      // No text has more characters than bytes.
      case VARCHAR -> text ? type.size() : 0;
      case BOOLEAN -> kind == ValueKind.BOOLEAN ? ANY : 0;
      case OBJECT -> kind == ValueKind.OBJECT ? ANY : 0;
      case ARRAY -> kind == ValueKind.ARRAY ? ANY : 0;
      case VARIANT -> {
        boolean mayBeJson =
            text && coercion.origin() == TypeOrigin.DECLARED && coercion.parsesJsonText();
        // A fraction that is the whole cell is sent with an exponent or without, by its size.
        boolean built =
            kind == ValueKind.NULL || kind == ValueKind.OTHER || kind == ValueKind.FRACTION;
        yield built || mayBeJson ? 0 : ANY;
      }
      default -> 0;
    };
  }

  private boolean takes(int column, ValueKind kind, int length) {
    return length <= longest[column * KINDS + kind.ordinal()];
  }

  /** Puts the whole message in its cell, or returns false. */
  boolean copyWhole(ScannedObject message, @Nullable Object[] row) {
    int column = table.whole.index();
    boolean copies =
        column >= 0
            && message.isCopyable()
            && takes(column, ValueKind.OBJECT, message.end() - message.start());
    if (copies) {
      row[column] = new CopiedJson(message, null);
    }
    return copies;
  }

  /**
   * Puts the fields that can be copied in their cells, and hands over the numbers of the others, in
   * order. Where two fields may want one column it does nothing, and returns false.
   */
  boolean copyFields(ScannedObject message, @Nullable Object[] row, IntConsumer others) {
    if (!message.isAsSent()) {
      return false;
    }
    Placement placement = placementOf(message);
    if (placement.clashes || (table.settings.flattenDepth() > 0 && hasObject(message))) {
      return false;
    }
    CopiedJson copied = new CopiedJson(message, placement.fields);
    for (int field = 0; field < placement.columns.length; field++) {
      int column = placement.columns[field];
      if (column >= 0
          && takes(column, message.kind(field), message.end(field) - message.start(field))) {
        row[column] = copied;
      } else {
        others.accept(field);
      }
    }
    return true;
  }

  private Placement placementOf(ScannedObject message) {
    if (latest == null || latest.names != message.names()) {
      latest = new Placement(table, message);
    }
    return latest;
  }

  private static boolean hasObject(ScannedObject message) {
    for (int field = 0; field < message.size(); field++) {
      if (message.bytes()[message.start(field)] == '{') {
        return true;
      }
    }
    return false;
  }
}
