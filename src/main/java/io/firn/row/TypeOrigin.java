package io.firn.row;

import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Who chose a column's type, which decides how much a value may be changed to fit it. The column's
 * comment keeps this, so that every task agrees and it outlives them all.
 */
public enum TypeOrigin {
  /**
   * Firn, from a schemaless value. It takes only that JSON type, and only what reads back equal.
   */
  INFERRED,
  /** Firn, from a schema. It takes other spellings, but nobody asked for values to be rounded. */
  SCHEMA,
  /** Someone else. It takes other spellings, and rounds to its fractional scale. */
  DECLARED;

  private static final String INFERRED_MARK = "Inferred by Firn from schemaless data";
  private static final String SCHEMA_MARK = "Added by Firn from the record schema";
  private static final int MAX_DOC = 1000;

  public static TypeOrigin of(String comment) {
    return comment.contains(SCHEMA_MARK)
        ? SCHEMA
        : comment.contains(INFERRED_MARK) ? INFERRED : DECLARED;
  }

  /** The comment for a new column whose field has this schema. */
  public static String comment(@Nullable Schema schema) {
    if (schema == null) {
      return INFERRED_MARK;
    }
    String doc = schema.doc() == null ? "" : schema.doc().strip();
    doc = doc.substring(0, Math.min(doc.length(), MAX_DOC));
    return doc.isEmpty() || !JsonRenderer.isUnicode(doc)
        ? SCHEMA_MARK
        : doc + " (" + SCHEMA_MARK + ")";
  }
}
