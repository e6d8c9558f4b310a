package io.firn.row;

import org.apache.kafka.connect.data.Schema;
import org.jspecify.annotations.Nullable;

/**
 * Who chose a column's type, which decides how much a value may be changed to fit it. It is stored
 * in the column's comment, so that all tasks agree, also after a restart.
 */
public enum TypeOrigin {
  /** Firn, from a schemaless value. It takes only values of that JSON type, and rounds none. */
  INFERRED,
  /**
   * Firn, from a schema. It converts other types, such as "12" for a NUMBER, but rounds nothing.
   */
  SCHEMA,
  /** The user or another tool. It converts other types, and rounds to its fractional scale. */
  DECLARED;

  private static final String INFERRED_COMMENT = "Inferred by Firn from schemaless data";
  private static final String SCHEMA_COMMENT = "Added by Firn from the record schema";
  private static final int MAX_DOC = 1000;

  public static TypeOrigin of(String comment) {
    return comment.contains(SCHEMA_COMMENT)
        ? SCHEMA
        : comment.contains(INFERRED_COMMENT) ? INFERRED : DECLARED;
  }

  /** The comment for a new column whose field has this schema. */
  public static String comment(@Nullable Schema schema) {
    if (schema == null) {
      return INFERRED_COMMENT;
    }
    String doc = schema.doc() == null ? "" : schema.doc().strip();
    doc = doc.substring(0, Math.min(doc.length(), MAX_DOC));
    return doc.isEmpty() || !JsonRenderer.isUnicode(doc)
        ? SCHEMA_COMMENT
        : doc + " (" + SCHEMA_COMMENT + ")";
  }
}
