package io.firn.alert.journal;

/**
 * Something wrong that a task has seen, for the detector to raise as an alert of Firn's own.
 *
 * @param rule that alert's rule name
 */
public record Notice(String rule, String text) {
  public static final String JOURNAL = "firn.journal";
  public static final String RULES = "firn.rules";

  public byte[] toBytes() {
    return new Encoder().text(text).text(rule).toBytes();
  }

  /** One that names no rule is about the journal. */
  public static Notice read(Decoder in) {
    String text = in.text();
    return new Notice(in.hasMore() ? in.text() : JOURNAL, text);
  }
}
