package io.firn.tools.cli.copy;

import java.io.PrintWriter;
import java.time.Duration;
import java.util.Locale;

/** Redraws one line on a terminal. Anywhere else it prints a new line now and then. */
final class ProgressBar {
  private static final int WIDTH = 30;

  private final PrintWriter err;
  private final boolean terminal;
  private final long interval;
  private long total;
  private long done;
  private long startedAt;
  private long drawnAt;
  private boolean lineOpen;

  ProgressBar(PrintWriter err, boolean terminal) {
    this.err = err;
    this.terminal = terminal;
    this.interval = Duration.ofMillis(terminal ? 200 : 5000).toNanos();
  }

  void start(long rows) {
    total = rows;
    done = 0;
    startedAt = System.nanoTime();
    drawnAt = startedAt;
  }

  void step() {
    done++;
    if (System.nanoTime() - drawnAt >= interval) {
      draw();
    }
  }

  void finish() {
    if (done > 0) {
      total = done;
      draw();
    }
    endLine();
  }

  void note(String text) {
    endLine();
    err.println(text);
  }

  void endLine() {
    if (lineOpen) {
      err.println();
      lineOpen = false;
    }
  }

  private void draw() {
    drawnAt = System.nanoTime();
    // Rows may be inserted while they are copied.
    total = Math.max(total, done);
    int filled = (int) (WIDTH * done / total);
    err.printf(
        Locale.ROOT,
        terminal
            ? "\r%s %3d%%  %,d of %,d rows, %,.0f a second "
            : "%s %3d%%  %,d of %,d rows, %,.0f a second%n",
        "[" + "#".repeat(filled) + ".".repeat(WIDTH - filled) + "]",
        100 * done / total,
        done,
        total,
        done * 1e9 / Math.max(1, drawnAt - startedAt));
    err.flush();
    lineOpen = terminal;
  }
}
