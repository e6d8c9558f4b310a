package io.firn.tools.cli.check;

import io.firn.common.Failure;
import java.io.PrintWriter;

/** What {@code firn check} has found, printed a line at a time as it goes. */
final class Findings {
  private final PrintWriter out;
  private int problems;

  Findings(PrintWriter out) {
    this.out = out;
  }

  void ok(String subject, String text) {
    print("ok  ", subject, text);
  }

  /** Reports something that does not stop the connector, or that could not be checked. */
  void note(String subject, String text) {
    print("note", subject, text);
  }

  void fail(String subject, String text) {
    problems++;
    print("FAIL", subject, text);
  }

  /** Runs a check, and reports a Failure that it throws. Returns true if it found nothing wrong. */
  boolean attempt(String subject, Runnable check) {
    int before = problems;
    try {
      check.run();
    } catch (Failure e) {
      fail(subject, String.valueOf(e.getMessage()));
    }
    return problems == before;
  }

  int problems() {
    return problems;
  }

  private void print(String verdict, String subject, String text) {
    out.println(verdict + "  " + subject + ": " + text.strip().replace("\n", "\n      "));
    out.flush();
  }
}
